import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Mutex } from "async-mutex";

/** A small shop with planted faults. None of it is ever run. */
const FILES = {
  "package.json": `{
  "name": "storefront",
  "workspaces": ["packages/*"],
  "dependencies": {
    "express": "^5.1.0",
    "jsonwebtoken": "*",
    "pg": "latest"
  }
}`,
  "legacy/admin.js": `exports.isAdmin = (request) => request.cookies.token === "admin";`,
  "legacy/login.js": `exports.login = (user, password) => {
  if (md5(password) !== user.hash) return null;
  return { token: sign(user.id) };
};`,
  "legacy/reset.js": `exports.resetToken = () => Math.random().toString(36).slice(2);`,
  "legacy/session.js": `exports.remember = (response, token) => response.cookie("token", token, { httpOnly: true });`,
  "packages/web/account.ts": `export const signOut = () => fetch("/api/logout", { method: "POST" }); // the server clears the token`,
  "packages/web/cart.ts": `export const addToCart = (id: string, token: string) => post("/api/cart", { id }, token);`,
  "packages/web/storage.ts": `export const keep = (token: string) => localStorage.setItem("token", token);`,
  "packages/api/auth/logout.ts": `export async function logout(token: string) {
  await sessions.revoke(token);
}`,
  "packages/api/auth/refresh.ts": `import jwt from "jsonwebtoken";
import { signToken, type Claims } from "./sign";

/** Trades a token that is about to expire for a new one. */
export async function refresh(token: string) {
  const claims = jwt.decode(token) as Claims;
  return signToken({ sub: claims.sub, role: claims.role });
}`,
  "packages/api/auth/sign.ts": `import jwt from "jsonwebtoken";
import { secret } from "../settings";

export type Claims = { sub: string; role: "customer" | "staff" };

export function signToken(claims: Claims) {
  return jwt.sign(claims, secret, { expiresIn: "365d" });
}`,
  "packages/api/orders.ts": `import { db } from "./db";

export function ordersOf(customer: string) {
  return db.query("SELECT * FROM orders WHERE customer = '" + customer + "'");
}

export function orderById(id: string) {
  return db.query("SELECT * FROM orders WHERE id = $1", [id]);
}`,
  "packages/api/reports.ts": `import { db } from "./db";

/** For the staff's dashboard. */
export function totals(column: string) {
  return db.query("SELECT sum(" + column + ") FROM orders");
}`,
};

/** The file that the demo's fixes add. */
export const NEW_FILE = "packages/api/auth/verify.ts";

/** The file that their wrong turn adds. */
export const WRONG_FILE = "packages/api/auth/homemade.ts";

/** Commits just these files of a folder. It gives false where there is no git that can merge. */
export type CommitFolder = (folder: string, paths: string[], message: string) => Promise<boolean>;

const resetting = new Mutex();

/**
 * Writes the sample project afresh, so that each demo starts the same, and says whether it is a repository. Its history
 * stays, so the work of an earlier demo can still be merged.
 */
export function resetSample(folder: string, commit: CommitFolder): Promise<boolean> {
  return resetting.runExclusive(async () => {
    for (const name of ["audit", NEW_FILE, WRONG_FILE]) await rm(join(folder, name), { recursive: true, force: true });
    for (const [name, text] of Object.entries(FILES)) {
      await mkdir(dirname(join(folder, name)), { recursive: true });
      await writeFile(join(folder, name), `${text}\n`);
    }
    return commit(folder, Object.keys(FILES), "Set up the sample shop");
  });
}
