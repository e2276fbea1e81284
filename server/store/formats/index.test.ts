import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT, toEvent, toState } from "./index";

test("a row of a later format is refused, and never misread", () => {
  expect(() => toState({ state: "{}", version: FORMAT + 1 })).toThrow("A newer version of Tiller");
  expect(() => toEvent({ data: "{}", version: FORMAT + 1 })).toThrow("A newer version of Tiller");
});

test.each(["sqlite", "postgresql"])(
  "the format has a migration for %s, so older versions refuse to start",
  (provider) => {
    const migrations = readdirSync(join(import.meta.dirname, "../../../prisma/migrations", provider));
    expect(migrations).toContainEqual(expect.stringContaining(`_format_${FORMAT}.sql`));
  },
);
