import { join } from "node:path";
import { ServerProcess } from "./process";
import { Rig, type RigOptions } from "./rig";

/** Several servers on one PostgreSQL database, with one configuration and a data folder each. */
export class Cluster {
  readonly servers: ServerProcess[];
  /** Its requests go to the server that `use` last picked. */
  readonly rig: Rig;

  /** One server for each role. */
  constructor(
    readonly database: string,
    roles: string[],
    options: RigOptions = {},
  ) {
    const envOf = (role = "both") => ({ ...options.env, TILLER_DATABASE_URL: database, TILLER_ROLE: role });
    const rig = (this.rig = new Rig({ ...options, env: envOf(roles[0]) }));
    const others = roles.slice(1).map((role, index) => {
      const server = new ServerProcess(rig.folder, envOf(role));
      server.flags = ["--data", join(rig.folder, `.tiller-${index + 1}`)];
      return server;
    });
    this.servers = [rig.server, ...others];
  }

  /** Starts these servers, or all of them. They start together, and so race to migrate. */
  async open(...only: number[]): Promise<this> {
    await this.rig.configure();
    await Promise.all(
      (only.length > 0 ? only.map((index) => this.server(index)) : this.servers).map((server) => server.start()),
    );
    return this;
  }

  server(index: number): ServerProcess {
    const server = this.servers[index];
    if (!server) throw new Error(`There is no server ${index}.`);
    return server;
  }

  use(index: number): Rig {
    this.rig.server = this.server(index);
    return this.rig;
  }

  async close(): Promise<void> {
    await Promise.all(this.servers.map((server) => server.stop()));
    this.rig.supervise();
    await this.rig.close();
  }
}
