// Each view that a program reads, against its schema, its consumer and that consumer's limits.

import assert from "node:assert/strict";
import { test } from "node:test";

import { calculateMutationTestMetrics } from "mutation-testing-metrics";

import { open } from "./browser.js";
import {
  annotations,
  gateOnJunit,
  markdown,
  sarif,
  stryker,
  validReport,
  validSarif,
  validStryker,
} from "./readers.js";
import {
  AWKWARD,
  awkward,
  boundary,
  clean,
  compared,
  draw,
  edited,
  everyVerdict,
  having,
  huge,
  real,
  shard,
} from "./reports.js";

const lineOf = (mutant) => real.sources[mutant.file].split("\n")[mutant.line - 1];
const survivors = having(real, "survived");
const nested = edited(real, (report) => (report.provenance.path_in_repository = "my crates/"));

test("the schemas take what is written, and refuse its nearest neighbour", () => {
  [real, shard, compared, everyVerdict].forEach(validReport);
  assert.throws(() => validReport(edited(real, ({ mutants }) => (mutants[0].verdict = "dead"))), /verdict/);
  const log = validSarif(JSON.parse(draw(everyVerdict, "sarif")));
  assert.throws(() => validSarif(edited(log, ({ runs }) => (runs[0].results[0].level = "bad"))), /level/);
  const withBadStatus = edited(stryker(real), ({ files }) => (files["src/lib.rs"].mutants[0].status = "Dead"));
  assert.throws(() => validStryker(withBadStatus), /status/);
});

test("SARIF has a result for each survivor, at its place, under a rule that is described", () => {
  const { results, tool } = sarif(real);
  const byId = new Map(results.map((result) => [result.partialFingerprints.primaryLocationLineHash, result]));
  assert.deepEqual([...byId.keys()].sort(), survivors.map(({ id }) => id).sort());
  const { startLine, startColumn, endColumn } = byId.get(boundary.id).locations[0].physicalLocation.region;
  assert.deepEqual([startLine, lineOf(boundary).slice(startColumn - 1, endColumn - 1)], [4, ">"]);
  for (const { ruleId } of [...results, ...sarif(everyVerdict).results]) {
    assert.ok(tool.driver.rules.find((rule) => rule.id === ruleId).help.text);
  }
});

test("a shard's SARIF has a category of its own", () => {
  assert.deepEqual(
    [real, shard].map((report) => sarif(report).automationDetails.id),
    ["mutator/", "mutator/shard-1-of-2/"],
  );
});

test("paths for GitHub start at the root of the repository", () => {
  assert.equal(sarif(nested).results[0].locations[0].physicalLocation.artifactLocation.uri, "my%20crates/src/lib.rs");
  assert.deepEqual([annotations(nested)[0].file, annotations(real)[0].file], ["my crates/src/lib.rs", "src/lib.rs"]);
});

test("Stryker's own metrics give our score, and its locations hold the mutated text", () => {
  for (const report of [real, everyVerdict]) {
    const { metrics } = calculateMutationTestMetrics(stryker(report)).systemUnderTestMetrics;
    const caught = having(report, "killed").length + having(report, "runaway").length;
    assert.equal(metrics.mutationScore, (caught / (caught + having(report, "survived").length)) * 100);
  }
  const { start, end } = stryker(real).files["src/lib.rs"].mutants.find(({ id }) => id === boundary.id).location;
  assert.equal(lineOf(boundary).slice(start.column - 1, end.column - 1), ">");
});

test("the gate counts judged mutants in the JUnit file, and refuses one in which none was judged", () => {
  const judged = ["killed", "runaway", "survived", "no-op"].flatMap((verdict) => having(everyVerdict, verdict));
  const { state, executed, failed } = gateOnJunit(everyVerdict);
  assert.deepEqual([state, executed, failed], ["ran", judged.length, survivors.length - 2]);
  assert.equal(gateOnJunit(clean).failed, 0);
  for (const verdict of ["pending", "flaky", "unviable"]) {
    const unjudged = edited(real, ({ mutants }) => mutants.forEach((mutant) => (mutant.verdict = verdict)));
    assert.equal(gateOnJunit(unjudged).state, "did-not-run", verdict);
  }
});

test("Markdown and the annotations have each finding, with what would kill it", () => {
  const summary = markdown(real);
  assert.equal(summary.match(/<h3>/g).length, real.findings.length);
  assert.match(summary, /\n\+ .*count &gt;= 10/);
  const errors = annotations(real).filter(({ level }) => level === "error");
  assert.equal(errors.length, real.findings.length);
  const { line, message } = errors.find((error) => error.message.includes(boundary.id));
  assert.deepEqual([line, message.includes(boundary.survival.to_kill)], ["4", true]);
});

test("new survivors are marked and come first, and only against a baseline", () => {
  const [id] = compared.changes.new;
  const states = sarif(compared).results.map((result) => result.baselineState);
  assert.deepEqual(states, ["new", ...compared.changes.unchanged.map(() => "unchanged")]);
  assert.ok(annotations(compared)[0].message.includes(id));
  assert.match(markdown(compared), new RegExp(`1 new, 2 fixed, ${survivors.length - 1} unchanged[^]*in gone`));
  for (const format of ["junit", "stryker", "github", "sarif"]) {
    assert.equal(draw(compared, format).match(/new survivor/gi).length, 1, format);
    assert.doesNotMatch(draw(real, format), /new survivor/i);
  }
});

test("10,000 survivors stay within GitHub's limits, and each view says how many it left out", () => {
  const { results } = sarif(huge);
  assert.deepEqual([results.length, /5001 more mutants/.test(results[0].message.text)], [5000, true]);
  const commands = annotations(huge);
  assert.equal(commands.filter(({ level }) => level === "error").length, 10);
  assert.match(commands.at(-1).message, /9990 more findings/);
  const wordy = edited(huge, ({ mutants }) => mutants.slice(0, 99).forEach((it) => (it.name = "🦀".repeat(20_000))));
  const summary = draw(wordy, "markdown");
  assert.ok(Buffer.byteLength(summary) < 2 ** 20);
  assert.match(summary, /9950 more findings/);
});

test("awkward text stays text in SARIF, Stryker's JSON and the annotations", () => {
  const result = sarif(awkward).results.at(-1);
  assert.equal(decodeURIComponent(result.locations[0].physicalLocation.artifactLocation.uri), `src/${AWKWARD}.rs`);
  assert.ok(result.message.text.includes(String.raw`\[d\](0) {{0}}`));
  assert.equal(stryker(awkward).files[`src/${AWKWARD}.rs`].mutants[0].description, AWKWARD);
  const errors = annotations(awkward).filter(({ level }) => level === "error");
  assert.equal(errors.length, real.findings.length);
  assert.ok(errors[0].message.includes("a|b ::error::c %0A"));
  for (const format of ["github", "markdown", "junit", "terminal"]) {
    assert.doesNotMatch(draw(awkward, format), /(?![\n\t])\p{Cc}/u, format);
  }
});

test("awkward text stays text in JUnit and Markdown", async (t) => {
  assert.equal(gateOnJunit(awkward).failed, survivors.length);
  const page = await open(t, clean);
  const parsed = (text, type, selector) =>
    page.evaluate(
      (it) =>
        [...new DOMParser().parseFromString(it.text, it.type).querySelectorAll(it.selector)].map(
          (element) => element.textContent,
        ),
      { text, type, selector },
    );
  const [xml, html] = [draw(awkward, "junit"), markdown(awkward)];
  assert.deepEqual(await parsed(xml, "text/xml", "parsererror, img"), []);
  assert.ok((await parsed(xml, "text/xml", "failure"))[0].includes("</script><img src=x><!-- ]]>"));
  assert.deepEqual(await parsed(html, "text/html", "img, a, h1, em"), []);
  assert.equal((await parsed(html, "text/html", "h3")).length, real.findings.length);
  assert.ok((await parsed(html, "text/html", "blockquote"))[0].includes(AWKWARD.split("\u001b")[0]));
});
