// Whatever keeps a run from being a whole pass shows in every view. Each case is a clean run but for one thing.

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, texts } from "./browser.js";
import { annotations, markdown, sarif, stryker } from "./readers.js";
import { clean, draw, edited, shard } from "./reports.js";

const firstIs = (verdict) => edited(clean, ({ mutants }) => (mutants[0].verdict = verdict));
const audit = { seed: 1, controls: [], rebuilds: [], disagreements: [], undecided: [], not_examined: [] };

/** The title, the element that JUnit has for it, and the report. */
const CASES = [
  ["Partial run", "skipped", { ...clean, partial: true }],
  ["One shard only", "skipped", { ...clean, partial: shard.partial, shard: shard.shard }],
  ["Nothing to judge", "skipped", { ...clean, mutants: [], nothing_to_judge: "the change touches no code" }],
  ["Stopped early", "error", { ...clean, stopped: "the budget ran out" }],
  ["Verdicts pending", "error", firstIs("pending")],
  ["Flaky verdicts", "error", firstIs("flaky")],
  ["Nothing was judged", "error", { ...clean, mutants: [], sources: {} }],
  ["Not judged", "error", { ...clean, scope: [{ kind: "changed-file", name: "a.rs", fate: "not-judged", says: "b" }] }],
  ["Audit undecided", "error", { ...clean, audit: { ...audit, undecided: ["a rebuild was flaky"] } }],
  ["Audit disagrees", "failure", { ...clean, audit: { ...audit, disagreements: ["a kill survived"] } }],
  ["Stale acceptance", "failure", { ...clean, stale_acceptances: [{ id: "0123456789ab", reason: "harmless" }] }],
  ["False proof", "failure", { ...clean, false_proofs: ["a no-op was killed"] }],
];

test("a whole clean run is a pass in every view", async (t) => {
  const { results, invocations } = sarif(clean);
  assert.deepEqual([results, invocations[0].executionSuccessful], [[], true]);
  assert.deepEqual(Object.keys(stryker(clean).files), ["src/lib.rs"]);
  assert.doesNotMatch(draw(clean, "junit"), /<failure|<error|mutation run/);
  assert.match(markdown(clean), /^<h2>✅ No mutant survived/);
  assert.deepEqual(
    annotations(clean).map(({ level }) => level),
    ["notice"],
  );
  const page = await open(t, clean);
  assert.deepEqual(await texts(page, ".level-clean h1, .caveat, .reservation"), ["No mutant survived"]);
});

for (const [title, element, report] of CASES) {
  test(`"${title}" shows in every view`, async (t) => {
    const isFailure = element === "failure";
    const { results, invocations } = sarif(report);
    assert.ok(results[0].message.text.startsWith(title));
    assert.equal(invocations[0].executionSuccessful, element !== "error");
    assert.ok(stryker(report).files["CAVEATS.txt"].source.startsWith(title));
    assert.match(draw(report, "junit"), new RegExp(`name="${title}:[^>]*>\\s*<${element} `));
    assert.ok(markdown(report).startsWith(`<h2>${isFailure ? "❌" : "⚠️"} ${title}`));
    const [{ level, message }] = annotations(report);
    assert.deepEqual([level, message.split(":")[0]], [isFailure ? "error" : "warning", title]);
    assert.notEqual(draw(report, "terminal"), draw(clean, "terminal"));
    const page = await open(t, report, "view=source");
    assert.deepEqual(await texts(page, "h1, .caveat b, .level-clean"), [title, title]);
    assert.deepEqual(await texts(page, ".reservation"), isFailure ? [] : [title]);
  });
}
