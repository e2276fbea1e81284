/** Where the dashboard's server actions find the running server, since Next bundles its own copy of every module. */
export const RUNTIME = Symbol.for("tiller.runtime");

export type Runtime = { api: (request: Request) => Promise<Response> };
