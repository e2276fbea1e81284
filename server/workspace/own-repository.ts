import type { WorkspaceDeps } from "./deps";
import { Git, NO_CONFIGURATION } from "./git/git";
import { Repository } from "./git/repository";
import { updateIndex } from "./git/trees";
import { findGit } from "./git/version";

/**
 * Makes one of Tiller's own folders a repository whose last commit has just these files. Its history and its branches
 * stay. It gives false, and does nothing, where there is no git that can merge.
 */
export async function commitOwnFolder(
  deps: WorkspaceDeps,
  folder: string,
  paths: string[],
  message: string,
): Promise<boolean> {
  const { childEnv } = deps.settings.config;
  if (!(await findGit(childEnv))?.canMerge) return false;
  const plain = new Git({ cwd: folder, env: { ...childEnv, ...NO_CONFIGURATION }, settings: [] });
  await plain.text(["init", "--quiet", "--template=", "--initial-branch=main"]);
  const repository = await Repository.at(folder, deps);
  if (repository?.facts.top !== folder) return false;

  const files = repository.filesGit();
  await files.text(["read-tree", "--empty"]);
  await updateIndex(files, ["--add"], paths);
  const tree = await files.text(["write-tree"]);
  const head = await repository.commitOf("HEAD");
  if (head && (await repository.treeOf(head)) === tree) return true;
  await repository.moveRef("HEAD", head, await repository.commit(tree, head ? [head] : [], message), message);
  return true;
}
