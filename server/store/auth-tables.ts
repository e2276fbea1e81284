import { prismaAdapter } from "better-auth/adapters/prisma";
import type { Db } from "./sqlite";

export const authTables = (db: Db) => prismaAdapter(db, { provider: "sqlite" });

export type AuthTables = ReturnType<typeof authTables>;
