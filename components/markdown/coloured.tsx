import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { common, createLowlight } from "lowlight";
import { memo, type ReactNode } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";

const lowlight = createLowlight(common);

export default memo(function Coloured({ language, text }: { language: string; text: string }): ReactNode {
  return lowlight.registered(language)
    ? (toJsxRuntime(lowlight.highlight(language, text), { Fragment, jsx, jsxs }) as ReactNode)
    : text;
});
