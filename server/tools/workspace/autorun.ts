/** What other programs run by themselves later, outside any sandbox. Each path is from a project's top folder. */
export const AUTORUN = [".git/hooks", ".git/config", ".husky", ".githooks", ".claude", ".vscode", ".idea", ".mcp.json"];

/** Whether a path is, or is inside, one of those in any folder. Many file systems ignore case. */
export const isAutorun = (path: string): boolean =>
  AUTORUN.some((name) => `/${path.toLowerCase()}/`.includes(`/${name}/`));
