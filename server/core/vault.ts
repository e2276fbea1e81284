/** Secrets that change while Tiller runs, kept encrypted for every server of the installation. Values are JSON. */
export interface Vault {
  /** Null if there is none, or it has expired. */
  get<T>(key: string): Promise<T | null>;
  /** Without `seconds`, the value never expires. */
  set(key: string, value: object, seconds?: number): Promise<void>;
  /** Removes a value and gives it. If several callers try at once, only one gets it. */
  take<T>(key: string): Promise<T | null>;
  /** Runs work that no other caller, on any server, runs for this key at the same time. It must end within 20 seconds. */
  withLock<T>(key: string, work: () => Promise<T>): Promise<T>;
}
