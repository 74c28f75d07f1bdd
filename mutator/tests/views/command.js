// Which files a run and `mutator report` write.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { draw, edited, FILES, newFolder, output, project, real, start, store } from "./reports.js";

const listed = (folder) => readdirSync(folder).sort();
const VIEWS = Object.values(FILES).sort();

test("a run writes each view, and mutants.json alone gives the same bytes again", () => {
  for (const [format, name] of Object.entries(FILES)) {
    const again = start("mutator", ["report", output, "--format", format]);
    assert.equal(again.stdout, readFileSync(join(output, name), "utf8"), name);
  }
});

test("with no argument it draws the last run of the workspace", () => {
  assert.match(start("mutator", ["report"], { cwd: project }).stdout, /SURVIVED +src\/lib\.rs/);
  assert.equal(start("mutator", ["report"], { cwd: newFolder() }).status, 1);
});

test("files are written only without --format", () => {
  const path = store(real);
  assert.equal(start("mutator", ["report", path, "--format", "html"]).status, 0);
  assert.deepEqual(listed(dirname(path)), ["mutants.json"]);
  assert.equal(start("mutator", ["report", "mutants.json"], { cwd: dirname(path) }).status, 0);
  assert.deepEqual(listed(dirname(path)), [...VIEWS, "mutants.json"].sort());
});

test("a report of another name leaves the views beside it alone, and is drawn where -o says", () => {
  const [path, elsewhere] = [store(real, "last-night.json"), join(newFolder(), "new")];
  assert.equal(start("mutator", ["report", path]).status, 0);
  assert.equal(start("mutator", ["report", path, "-o", elsewhere]).status, 0);
  assert.deepEqual([listed(dirname(path)), listed(elsewhere)], [["last-night.json"], VIEWS]);
});

test("a report that is cut off, of another format or of another program is refused", () => {
  const path = store(real);
  for (const text of [JSON.stringify(real).slice(0, -1), JSON.stringify({ ...real, format: 2 }), "{}", ""]) {
    writeFileSync(path, text);
    const { status, stdout } = start("mutator", ["report", path, "--format", "markdown"]);
    assert.deepEqual([status, stdout], [1, ""]);
  }
});

test("a span that does not fit its source costs the diff, and not the finding", () => {
  const broken = edited(real, ({ mutants }) => mutants.forEach((it) => (it.span = { start: 9e6, end: 3 })));
  for (const format of [...Object.keys(FILES), "github", "terminal"]) {
    assert.ok(draw(broken, format).includes(real.findings[0].ids[0]), format);
  }
  assert.deepEqual(
    [real, broken].map((report) => draw(report, "markdown").includes("```diff")),
    [true, false],
  );
});
