import { isLongEnoughToMask, MASK } from "@/server/config/mask";
import type { FileAccess } from "@/server/tools/workspace/file-access";
import { FILE_START, readBlobs } from "@/server/workspace/git/diff";
import type { Git } from "@/server/workspace/git/git";

/** Git ends the `@@` line of a hunk with an earlier line of the file, which it cuts at 80 bytes. */
const HUNK_HEADING = /(?<=\n@@ [-+\d, ]+ @@ )[^\n]+/g;

const BINARY_PART = /\nindex ([\da-f]+)\.\.([\da-f]+)[ \d]*\nGIT binary patch\n/;

export const hasSecret = (bytes: Buffer, { secrets }: FileAccess): boolean =>
  secrets.some((secret) => bytes.includes(secret));

/** Masks the secrets in a patch, also where git has cut one short, or has encoded the file that it is in. */
export async function maskPatch(git: Git, patch: string, fileAccess: FileAccess): Promise<string> {
  if (fileAccess.secrets.length === 0) return patch;
  const parts = patch.split(FILE_START);
  const idsIn = (part: string) =>
    BINARY_PART.exec(part)
      ?.slice(1)
      .filter((id) => /[^0]/.test(id)) ?? [];
  const withSecrets = new Set<string>();
  for await (const { id, bytes } of readBlobs(git, parts.flatMap(idsIn)))
    if (hasSecret(bytes, fileAccess)) withSecrets.add(id);
  const shown = parts.map((part) =>
    idsIn(part).some((id) => withSecrets.has(id))
      ? part.replace(/\nGIT binary patch\n.*/s, `\nBinary files ${MASK} and ${MASK} differ\n`)
      : part,
  );
  // A sign begins each line of a patch, so a secret of several lines is found only line by line.
  const lines = fileAccess.secrets.flatMap((secret) => secret.split(/\r?\n/)).filter(isLongEnoughToMask);
  const masked = lines.reduce((text, line) => text.replaceAll(line, MASK), shown.join(""));
  return masked.replace(HUNK_HEADING, (heading) => fileAccess.maskExcerpt(heading));
}
