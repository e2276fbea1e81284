import { expect, test } from "vitest";
import { NewServer } from "./setup-changes";

test.each([
  ["localhost:11434", "http://localhost:11434/v1"],
  ["192.0.2.1", "http://192.0.2.1/v1"],
  ["gpu.invalid:8000", "http://gpu.invalid:8000/v1"],
  ["api.vendor.invalid/openai/v1/", "https://api.vendor.invalid/openai/v1"],
  ["api.vendor.invalid:443", "https://api.vendor.invalid/v1"],
  ["http://gpu.invalid", "http://gpu.invalid/v1"],
])("the address %s is completed to %s", (address, completed) => {
  expect(NewServer.parse({ name: "local", address }).address).toBe(completed);
});
