import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { ConfigError, decodeText } from "@/server/config/files";
import { errorText } from "@/server/core/refusal";
import { replaceFile, whileLocked } from "@/server/tools/workspace/disk";

const BOM = "\uFEFF";

const ATTEMPTS = 5;

/** A mounted file cannot be replaced, which gives EBUSY. */
const READ_ONLY_CODES = ["EACCES", "EPERM", "EROFS", "EBUSY"];

/** `tiller.yaml` or `.env`, which need not exist yet. */
export class ConfigFile {
  /** `newMode` is for a file that has to be created. */
  constructor(
    readonly path: string,
    private readonly newMode?: number,
  ) {}

  /** Its text, without a byte order mark. */
  text(): string {
    return this.read().text;
  }

  /** Throws if the file cannot be replaced. */
  checkWritable(): void {
    try {
      const real = targetOf(this.path);
      const stats = statSync(real, { throwIfNoEntry: false });
      if (stats && !stats.isFile()) throw new ConfigError(`${this.path} is not a file, so Tiller cannot write it.`);
      // The mode counts for root too, since someone has set it on purpose.
      if (stats && (stats.mode & 0o222) === 0) throw this.readOnly();
      if (stats) accessSync(real, constants.W_OK);
      accessSync(dirname(real), constants.W_OK);
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Replaces the file atomically. If someone else saves it meanwhile, `edit` is given their text. */
  async update(edit: (text: string) => string): Promise<void> {
    for (let attempt = 0; attempt < ATTEMPTS; attempt += 1) {
      const isDone = await this.tryUpdate(edit).catch((error: unknown) => Promise.reject(this.explain(error)));
      if (isDone) return;
    }
    throw new ConfigError(`Another program keeps changing ${this.path}. Try again.`);
  }

  private async tryUpdate(edit: (text: string) => string): Promise<boolean> {
    const real = targetOf(this.path);
    return whileLocked(real, new AbortController().signal, async () => {
      const { before, text, mark } = this.read();
      const edited = edit(text);
      return edited === text || replaceFile(real, before, Buffer.from(mark + edited), this.newMode);
    });
  }

  private read() {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return { before: null, text: "", mark: "" };
    const bytes = readFileSync(this.path);
    const mark = bytes.toString().startsWith(BOM) ? BOM : "";
    return { before: { bytes, stats }, text: decodeText(this.path, () => bytes), mark };
  }

  private readOnly(): ConfigError {
    return new ConfigError(
      `${this.path} is read-only to Tiller, or its folder is. Let Tiller write both, or edit the file by hand.`,
    );
  }

  private explain(error: unknown): ConfigError {
    if (error instanceof ConfigError) return error;
    if (READ_ONLY_CODES.includes((error as NodeJS.ErrnoException).code ?? "")) return this.readOnly();
    return new ConfigError(`${this.path} could not be written: ${errorText(error)}`, { cause: error });
  }
}

export const realIfAny = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** The real path of a file, or of the file that a link names, even if that does not exist yet. */
export function targetOf(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  const folder = realIfAny(dirname(path));
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? targetOf(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}
