import { prismaAdapter } from "better-auth/adapters/prisma";
import type { Database } from "./database";

export const authTables = ({ db, provider }: Database) => prismaAdapter(db, { provider });

export type AuthTables = ReturnType<typeof authTables>;
