import { expect, test } from "vitest";
import { canonicalHost, isPrivate } from "./addresses";

test("a host has one spelling, so that no other gets past a rule or hides a private address", () => {
  const spellings = ["Example.COM.", "bücher.example", "0x7f.1", "2130706433", "::ffff:127.0.0.1", "[0:0::1]"];
  expect(spellings.map(canonicalHost)).toEqual([
    "example.com",
    "xn--bcher-kva.example",
    "127.0.0.1",
    "127.0.0.1",
    "127.0.0.1",
    "[::1]",
  ]);
  expect(["", "a b", "a@b", "a/b", "a:80", "*.example.com", "a)", "fe80::1%eth0"].filter(canonicalHost)).toEqual([]);
});

test("every address that is not on the public internet is private", () => {
  const hosts = [
    "localhost",
    "0.0.0.0",
    "127.8.0.1",
    "10.1.2.3",
    "100.64.0.1",
    "169.254.1.1",
    "[::1]",
    "[fd00::1]",
    "64:ff9b::a00:1",
  ];
  expect(hosts.filter((host) => !isPrivate(host))).toEqual([]);
  expect(["example.com", "93.184.216.34", "[2606:2800::1]"].filter(isPrivate)).toEqual([]);
});
