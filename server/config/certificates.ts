import { resolve } from "node:path";
import type { Environment } from "./environment";

/** Each names a file or a folder of certificates for some program to trust. */
const CERTIFICATE_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NIX_SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "AWS_CA_BUNDLE",
  "DENO_CERT",
  "npm_config_cafile",
  "NPM_CONFIG_CAFILE",
];

/** Those of them that are set, with full paths. */
export function readCertificates({ env, cwd }: { env: Environment; cwd: string }): Record<string, string> {
  return Object.fromEntries(
    CERTIFICATE_VARIABLES.flatMap((name) => (env[name] ? [[name, resolve(cwd, env[name])]] : [])),
  );
}
