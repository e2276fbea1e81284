import { existsSync, realpathSync } from "node:fs";
import type { Config } from "@/server/config/load";

/** Each of these would connect to a host that the work does not need, and so put a question to a person. */
const NO_UPDATE_CHECKS_OR_TELEMETRY = {
  DO_NOT_TRACK: "1",
  NO_UPDATE_NOTIFIER: "1",
  npm_config_update_notifier: "false",
  pnpm_config_update_notifier: "false",
  YARN_DISABLE_SELF_UPDATE_CHECK: "true",
  YARN_ENABLE_TELEMETRY: "0",
  COREPACK_DEFAULT_TO_LATEST: "0",
  DENO_NO_UPDATE_CHECK: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  PDM_CHECK_UPDATE: "false",
  CHECKPOINT_DISABLE: "1",
  GH_NO_UPDATE_NOTIFIER: "1",
  SCARF_ANALYTICS: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  NUXT_TELEMETRY_DISABLED: "1",
  ASTRO_TELEMETRY_DISABLED: "1",
  ASTRO_DISABLE_UPDATE_CHECK: "true",
  GATSBY_TELEMETRY_DISABLED: "1",
  TURBO_TELEMETRY_DISABLED: "1",
  TURBO_NO_UPDATE_NOTIFIER: "1",
  STORYBOOK_DISABLE_TELEMETRY: "1",
  NG_CLI_ANALYTICS: "false",
  WRANGLER_SEND_METRICS: "false",
  DOTNET_CLI_TELEMETRY_OPTOUT: "1",
  HF_HUB_DISABLE_TELEMETRY: "1",
};

/**
 * These tools install git hooks when a project's packages are installed, which fails in the sandbox. The variables also
 * turn installed hooks off, so they are not for a command that may commit in a person's repository.
 */
export const NO_HOOK_INSTALLS = { HUSKY: "0", LEFTHOOK: "0", SKIP_INSTALL_SIMPLE_GIT_HOOKS: "1" };

/** The operator's certificate settings, by their real paths, since the sandbox would hide where a link leads. */
export const certificatesOf = ({ certificates }: Config): Record<string, string> =>
  Object.fromEntries(
    Object.entries(certificates).map(([name, path]) => [name, existsSync(path) ? realpathSync(path) : path]),
  );

/** A command's environment. In the sandbox, the operator's proxy stands behind the task's own, and is not shown. */
export function commandEnv(config: Config, sandboxed: boolean): Record<string, string> {
  const { httpProxy, httpsProxy, noProxy } = config.proxy;
  const proxy = Object.entries({ http_proxy: httpProxy, https_proxy: httpsProxy, no_proxy: noProxy })
    .filter(([, value]) => value && !sandboxed)
    .flatMap(([name, value]) => [name, name.toUpperCase()].map((spelling) => [spelling, value]));
  return {
    ...config.childEnv,
    NO_COLOR: "1",
    GIT_PAGER: "cat",
    ...NO_UPDATE_CHECKS_OR_TELEMETRY,
    ...certificatesOf(config),
    ...Object.fromEntries(proxy),
  };
}
