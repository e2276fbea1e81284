import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { until } from "./gate";
import { listen } from "./http";
import { ROOT } from "./process";

const env = { PATH: `${process.env.PATH}:/usr/sbin` } as unknown as NodeJS.ProcessEnv;

/** A real nginx on loopback, with `deploy/nginx.conf` and a certificate of its own. */
export class Nginx {
  private readonly folder = mkdtempSync(join(tmpdir(), "tiller-nginx-"));
  private child: ChildProcess | undefined;
  url = "";
  certificate = "";

  /** Picks its address, which the server behind it must be told before it starts. */
  async prepare(): Promise<void> {
    const spare = await listen(async () => {});
    spare.close();
    this.url = `https://localhost:${new URL(spare.url).port}`;
    const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem";
    const name = "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
    execFileSync("openssl", `${request} ${name}`.split(" "), { cwd: this.folder, env, stdio: "ignore" });
    this.certificate = readFileSync(join(this.folder, "certificate.pem"), "utf8");
  }

  /** Only the addresses and paths of the documented configuration are changed. */
  async start(upstream: string): Promise<void> {
    const port = Number(new URL(this.url).port);
    const site = readFileSync(join(ROOT, "deploy/nginx.conf"), "utf8")
      .replace("127.0.0.1:4747", new URL(upstream).host)
      .replace("listen 443", `listen 127.0.0.1:${port}`)
      .replaceAll("tiller.example.com", "localhost")
      .replaceAll("/etc/ssl/tiller", this.folder);
    const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
    const main = `daemon off; master_process off; pid pid; events {} http { access_log off; ${scratch.join(" ")}\n${site} }`;
    writeFileSync(join(this.folder, "nginx.conf"), main);
    const flags = ["-p", this.folder, "-c", "nginx.conf", "-e", "stderr"];
    const child = (this.child = spawn("nginx", flags, { env, stdio: ["ignore", "ignore", "inherit"] }));
    await once(child, "spawn");
    await until("nginx", () => {
      if (child.exitCode !== null) throw new Error(`nginx exited with ${child.exitCode}.`);
      const socket = connect(port, "127.0.0.1");
      return once(socket, "connect").then(
        () => socket.destroy(),
        () => null,
      );
    });
  }

  async close(): Promise<void> {
    if (this.child?.kill()) await once(this.child, "exit");
    rmSync(this.folder, { recursive: true });
  }
}
