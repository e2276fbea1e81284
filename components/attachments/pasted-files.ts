type Clipboard<Item> = { files: Iterable<Item>; getData: (type: string) => string };

/**
 * The files that a paste is meant to attach. There are none if it is meant as text: an office program adds a picture of
 * the text that was copied. A file manager, in turn, adds the files' names, and a browser may add an image's address.
 */
export function pastedFiles<Item extends { name: string }>(clipboard: Clipboard<Item>): Item[] {
  const files = [...clipboard.files];
  const text = clipboard.getData("text/plain").trim();
  const namesAFile = (line: string) =>
    line.startsWith("file://") || files.some(({ name }) => line.split(/[/\\]/).at(-1) === name);
  const isImageAddress = /^https?:\S+$/.test(text) && /<img\b/i.test(clipboard.getData("text/html"));
  return text === "" || isImageAddress || text.split(/[\r\n]+/).every(namesAFile) ? files : [];
}
