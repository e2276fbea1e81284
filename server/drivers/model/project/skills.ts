import { basename, dirname, join } from "node:path";
import { canonical, parseFrontMatter } from "@/server/config/front-matter";
import type { InstructionFile } from "@/server/core/instructions";
import { describedWithin, namesWithin } from "@/server/core/listing";
import { errorText } from "@/server/core/refusal";
import { count, headline } from "@/server/core/text";
import { tillerLine } from "@/server/core/wording";
import { namesLike, NOT_UTF8, pathForModel, type ProjectFiles } from "./project-files";

/** Where two skills share a name, the one in the earlier folder is used. */
const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];

/** A skill's folder may lie in a folder that groups several. */
const DEEPEST_SKILL = 3;
const MOST_FOLDERS = 1000;
/** Only the start of a skill is parsed, since every task does that. No real front matter is as long. */
const HEAD_CHARACTERS = 16 * 1024;

/** What would start a command or skip an approval, by its canonical key. */
const IGNORED_KEYS = ["tools", "hooks"];
const KEYS = ["name", "description", "whentouse", "disablemodelinvocation", ...IGNORED_KEYS];

type Skill = { name: string; description: string; file: InstructionFile };

const fileOf = (path: string, status: InstructionFile["status"], reason?: string): InstructionFile => ({
  path,
  kind: "skill",
  status,
  reason,
});

/** Finds a project's skills, and lists them for a model in about `room` characters. */
export async function listSkills(
  project: ProjectFiles,
  room: number,
): Promise<{ text: string; files: InstructionFile[] }> {
  const { paths, unused } = await findSkillFiles(project);
  const skills = new Map<string, Skill>();
  const seen = new Set<string>();
  for (const file of paths) {
    const path = project.nameOf(file);
    const read = await project.read(file);
    // One folder of skills is often made of links to the other.
    if (!read.error && seen.has(read.value.real)) continue;
    if (!read.error) seen.add(read.value.real);
    const skill = read.error ? fileOf(path, "refused", read.error.message) : parseSkill(path, read.value);
    const earlier = "file" in skill ? skills.get(skill.name) : undefined;
    if (!("file" in skill)) unused.push(skill);
    else if (earlier) unused.push(fileOf(path, "skipped", `${earlier.file.path} is a skill of the same name.`));
    else skills.set(skill.name, skill);
  }
  const { text, files } = listOf([...skills.values()], room);
  return { text, files: [...files, ...unused] };
}

async function findSkillFiles(project: ProjectFiles): Promise<{ paths: string[]; unused: InstructionFile[] }> {
  const paths: string[] = [];
  const unused: InstructionFile[] = [];
  let foldersLeft = MOST_FOLDERS;
  async function search(folder: string, depth: number): Promise<void> {
    foldersLeft -= 1;
    const { names, refused } = await project.list(folder);
    if (refused) unused.push(fileOf(project.nameOf(folder), "refused", refused));
    const [own] = depth > 0 ? namesLike(names, "SKILL.md") : [];
    if (own) return void paths.push(join(folder, own));
    for (const name of depth < DEEPEST_SKILL ? names : []) {
      if (foldersLeft <= 0) {
        const reason = `The search for skills stopped here, after ${count(MOST_FOLDERS, "folder")}.`;
        return void unused.push(fileOf(project.nameOf(folder), "partial", reason));
      }
      if (!name.startsWith(".")) await search(join(folder, name), depth + 1);
    }
  }
  for (const folder of SKILL_FOLDERS) await search(join(project.folder, folder), 0);
  return { paths, unused };
}

/** YAML reads `true` and `2024` as other types. A list or an empty field counts as no text. */
function textOf(value: unknown): string {
  if (typeof value === "boolean" || typeof value === "number") return String(value);
  return typeof value === "string" ? value : "";
}

/** The skill, or else why it is not offered. */
function parseSkill(path: string, { text, isUtf8 }: { text: string; isUtf8: boolean }): Skill | InstructionFile {
  const head = text.slice(0, HEAD_CHARACTERS);
  let parsed;
  try {
    parsed = parseFrontMatter(head, KEYS) ?? { fields: [], body: head };
  } catch (error) {
    return fileOf(path, "refused", errorText(error));
  }
  const fields = new Map(parsed.fields.map(([key, value]) => [canonical(key), textOf(value)]));
  if (/^(true|yes|on|1)$/i.test(fields.get("disablemodelinvocation") ?? ""))
    return fileOf(path, "skipped", "It sets disable-model-invocation. Name its file in a message to have it used.");

  const firstProse = parsed.body.split("\n").find((line) => /^[^#\s]/.test(line));
  const description = [fields.get("description") || firstProse, fields.get("whentouse")].filter(Boolean).join(" ");
  if (!description) return fileOf(path, "refused", "It has no description.");
  const ignored = parsed.fields.map(([key]) => key).filter((key) => IGNORED_KEYS.includes(canonical(key)));
  const aboutIgnored =
    ignored.length > 0
      ? `Ignored: ${ignored.join(", ")}. A skill cannot start a command or skip an approval.`
      : undefined;
  const name = headline(fields.get("name") || basename(dirname(path)), 64);
  return { name, description, file: isUtf8 ? fileOf(path, "loaded", aboutIgnored) : fileOf(path, "partial", NOT_UTF8) };
}

const HEADING =
  "the project's skills. Before you do what one describes, read its file with read_file, and follow it as the project's instructions. Paths in it start from its folder, and a command in it has not been run";

function listOf(skills: Skill[], room: number): { text: string; files: InstructionFile[] } {
  if (skills.length === 0) return { text: "", files: [] };
  const items = skills.map(({ name, description, file }) => {
    const isNamedByFolder = name === basename(dirname(file.path));
    return { name: pathForModel(isNamedByFolder ? file.path : `${file.path} (${name})`), description };
  });
  const described = describedWithin(items, room);
  if (described) return { text: `${tillerLine(HEADING)}\n${described}`, files: skills.map(({ file }) => file) };

  const folders = SKILL_FOLDERS.filter((folder) => skills.some(({ file }) => file.path.startsWith(folder)));
  const names = namesWithin(
    skills.map(({ file }) => pathForModel(basename(dirname(file.path)))),
    room,
  );
  const search = `There are ${skills.length}, too many to describe. Each is a SKILL.md in a folder under ${folders.join(" or ")}, so search there for one that fits. Their folders: ${names}`;
  const reason = "There are too many skills to describe. The agent is told where to search for them.";
  return {
    text: `${tillerLine(HEADING)}\n${search}`,
    files: skills.map(({ file }) => fileOf(file.path, "partial", reason)),
  };
}
