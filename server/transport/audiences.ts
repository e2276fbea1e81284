import type { Server } from "socket.io";
import type { ClientFrames, ServerFrames, TasksFrame } from "@/server/core/frames";
import { restrictedAccountOf, type Reader } from "@/server/core/team";

const OWNERS = "owners";
const TEAM = "team";
const accountRoom = (id: string): string => `account:${id}`;

/** Sockets that see the same things. `sees` takes the account that a task is private to, or null, or undefined if that is not known. */
export type Audience = { room: string; number: number; sees: (privateTo: string | null | undefined) => boolean };

/**
 * Each audience gets one serialised frame, and has numbers of its own, so that no gap tells of what it was not sent.
 * The owners are one and the others another, which an account leaves once there is private news for it.
 */
export class Audiences {
  private readonly owners: Audience = { room: OWNERS, number: 0, sees: () => true };
  private readonly team: Audience = { room: TEAM, number: 0, sees: (only) => only === null };
  private readonly apart = new Map<string, Audience>();

  constructor(private readonly io: Server<ClientFrames, ServerFrames>) {
    io.sockets.adapter.on("delete-room", (room: string) => this.apart.delete(room));
  }

  roomsOf(reader: Reader): string[] {
    return restrictedAccountOf(reader) === null ? [OWNERS] : [TEAM, accountRoom(reader.id)];
  }

  of(reader: Reader): Audience {
    return restrictedAccountOf(reader) === null ? this.owners : (this.apart.get(accountRoom(reader.id)) ?? this.team);
  }

  get hasTeam(): boolean {
    return this.isOccupied(TEAM);
  }

  /** All that have a socket, once the accounts that there is private news for are set apart. */
  given(accounts: (string | null | undefined)[]): Audience[] {
    for (const account of accounts) {
      const room = accountRoom(account ?? "");
      if (!this.isOccupied(room) || this.apart.has(room)) continue;
      this.apart.set(room, { room, number: this.team.number, sees: (only) => only === null || only === account });
    }
    return [this.owners, this.team, ...this.apart.values()].filter(({ room }) => this.isOccupied(room));
  }

  send(audience: Audience, frame: Omit<TasksFrame, "number">): void {
    this.io
      .to(audience.room)
      .except(audience === this.team ? [...this.apart.keys()] : [])
      .emit("tasks", { number: (audience.number += 1), ...frame });
  }

  private isOccupied(room: string): boolean {
    return this.io.sockets.adapter.rooms.has(room);
  }
}
