import type { Server } from "socket.io";
import type { ClientFrames, ServerFrames, TasksFrame } from "@/server/core/frames";
import { restrictedAccountOf, type Reader } from "@/server/core/team";

const OWNERS = "owners";
const TEAM = "team";
const accountRoom = (id: string): string => `account:${id}`;

/**
 * A group of sockets that may see the same tasks. `number` is that of its latest frame. `sees` takes the account that
 * a task is private to: null if it is not private, and undefined if that is not known.
 */
export type Audience = { room: string; number: number; sees: (privateTo: string | null | undefined) => boolean };

/**
 * Groups the sockets, so that a frame is serialised once for each group. Each group numbers its own frames, or a gap
 * would give away a private task. The owners are one group and everyone else another. An account gets a group of its
 * own once one of its private tasks changes.
 */
export class Audiences {
  private readonly owners: Audience = { room: OWNERS, number: 0, sees: () => true };
  private readonly team: Audience = { room: TEAM, number: 0, sees: (privateTo) => privateTo === null };
  private readonly byAccount = new Map<string, Audience>();

  constructor(private readonly io: Server<ClientFrames, ServerFrames>) {
    io.sockets.adapter.on("delete-room", (room: string) => this.byAccount.delete(room));
  }

  roomsOf(reader: Reader): string[] {
    return restrictedAccountOf(reader) === null ? [OWNERS] : [TEAM, accountRoom(reader.id)];
  }

  of(reader: Reader): Audience {
    return restrictedAccountOf(reader) === null
      ? this.owners
      : (this.byAccount.get(accountRoom(reader.id)) ?? this.team);
  }

  get hasTeam(): boolean {
    return this.isOccupied(TEAM);
  }

  /** The audiences that have a socket. Each of `accounts`, whose private tasks have changed, first gets its own. */
  connected(accounts: (string | null | undefined)[]): Audience[] {
    for (const account of accounts) {
      const room = accountRoom(account ?? "");
      if (!this.isOccupied(room) || this.byAccount.has(room)) continue;
      this.byAccount.set(room, {
        room,
        number: this.team.number,
        sees: (privateTo) => privateTo === null || privateTo === account,
      });
    }
    return [this.owners, this.team, ...this.byAccount.values()].filter(({ room }) => this.isOccupied(room));
  }

  send(audience: Audience, frame: Omit<TasksFrame, "number">): void {
    this.io
      .to(audience.room)
      .except(audience === this.team ? [...this.byAccount.keys()] : [])
      .emit("tasks", { number: (audience.number += 1), ...frame });
  }

  private isOccupied(room: string): boolean {
    return this.io.sockets.adapter.rooms.has(room);
  }
}
