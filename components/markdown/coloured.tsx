import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { common, createLowlight } from "lowlight";
import { memo, type ReactNode } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { shallowTree } from "@/server/core/markdown-guard";

const lowlight = createLowlight(common);

export default memo(function Coloured({ language, text }: { language: string; text: string }): ReactNode {
  const tree = lowlight.registered(language) && shallowTree(() => lowlight.highlight(language, text));
  return tree ? toJsxRuntime(tree, { Fragment, jsx, jsxs }) : text;
});
