import { expect, test } from "vitest";
import { filesOfPatch } from "./patch-files";

test("a patch is split into named files, and only lines of a header are left out", () => {
  const patch = `diff --git a/a b/c.sql b/a b/c.sql
index 1..2 100644
--- a/a b/c.sql
+++ b/a b/c.sql
@@ -1 +1,2 @@
--- a comment
+++ counter
+diff --git a/x b/x
diff --git a/old.sh b/new.sh
old mode 100644
new mode 100755
similarity index 100%
rename from old.sh
rename to new.sh
diff --git "a/\\303\\251\\342\\200\\256" "b/\\303\\251\\342\\200\\256"
`;
  expect(filesOfPatch(patch)).toEqual([
    { name: "a b/c.sql", lines: ["@@ -1 +1,2 @@", "--- a comment", "+++ counter", "+diff --git a/x b/x"] },
    { name: "new.sh", lines: ["old mode 100644", "new mode 100755", "rename from old.sh", "rename to new.sh"] },
    { name: "é⟨U+202E⟩", lines: [] },
  ]);
});
