/** What other programs run by themselves later, outside any sandbox. Each path is from a project's top folder. */
export const AUTORUN = [".git/hooks", ".git/config", ".husky", ".githooks", ".claude", ".vscode", ".idea", ".mcp.json"];
