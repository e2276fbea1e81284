import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** A small shop with planted faults. None of it is ever run. */
const FILES = {
  "package.json": `{
  "name": "storefront",
  "workspaces": ["packages/*"],
  "dependencies": { "express": "^5.1.0", "jsonwebtoken": "*", "pg": "latest" }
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
  "packages/api/auth/refresh.ts": `export async function refresh(token: string) {
  const claims = jwt.decode(token) as Claims;
  return signToken({ sub: claims.sub, role: claims.role });
}`,
  "packages/api/auth/sign.ts": `export function signToken(claims: Claims) {
  return jwt.sign(claims, secret, { expiresIn: "365d" }); // one token lasts a year
}`,
  "packages/api/orders.ts": `export const ordersOf = (customer: string) => db.query("SELECT * FROM orders WHERE customer = '" + customer + "'");
export const orderById = (id: string) => db.query("SELECT * FROM orders WHERE id = $1", [id]);`,
  "packages/api/reports.ts": `export const totals = (column: string) => db.query("SELECT sum(" + column + ") FROM orders");`,
};

/** Writes the sample project afresh, so that each demo starts the same. */
export async function writeSample(folder: string): Promise<void> {
  await rm(join(folder, "audit"), { recursive: true, force: true });
  for (const [name, text] of Object.entries(FILES)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), `${text}\n`);
  }
}
