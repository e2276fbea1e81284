// Next bundles its own copy of every module, so its pages and server actions find the running server through a global.

type Runtime = { api: (request: Request) => Promise<Response> };

declare global {
  var tillerRuntime: Runtime | undefined;
}

export function setRuntime(server: Runtime): void {
  globalThis.tillerRuntime = server;
}

export function runtime(): Runtime {
  if (!globalThis.tillerRuntime) throw new Error("The dashboard runs only inside the server: use tiller serve.");
  return globalThis.tillerRuntime;
}
