// Real runs, reports made from them by editing, and the programs under test.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const FILES = {
  html: "mutants.html",
  sarif: "mutants.sarif",
  stryker: "stryker.json",
  junit: "junit.xml",
  markdown: "summary.md",
};

/** Each piece means something in one of the formats. */
export const AWKWARD =
  "</script><img src=x><!-- ]]> a|b ::error::c %0A [d](0) {0} **e** ` \u001b[31m \u0000\uffff\r\n::f";

const scratch = mkdtempSync(join(tmpdir(), "views-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export function newFolder() {
  return mkdtempSync(join(scratch, "case-"));
}

export function start(program, args, options = {}) {
  const settings = { encoding: "utf8", maxBuffer: 2 ** 28, cwd: scratch, ...options };
  const { error, ...outcome } = spawnSync(resolve("target/debug", program), args, settings);
  assert.ifError(error);
  return outcome;
}

export const project = newFolder();
export const output = join(project, "target/mutator");
mkdirSync(join(project, "src"));
writeFileSync(join(project, "Cargo.toml"), '[package]\nname = "subject"\nversion = "0.1.0"\nedition = "2021"\n');
const subject = readFileSync(new URL("subject.rs", import.meta.url), "utf8");
writeFileSync(join(project, "src/lib.rs"), subject.replaceAll("\n", "\r\n"));

function run(folder, ...args) {
  const { status, stdout, stderr } = start("mutator", ["run", "-j2", "--no-doctests", "-o", folder, ...args], {
    cwd: project,
  });
  assert.equal(status, 2, stdout + stderr);
  return JSON.parse(readFileSync(join(folder, "mutants.json"), "utf8"));
}

export const real = run(output);
export const shard = run(newFolder(), "--shard", "1/2");

/** `count > 10` made `>=`. It follows an accent and an emoji, so bytes, characters and UTF-16 units all differ. */
export const boundary = real.mutants.findLast((mutant) => mutant.name.endsWith("replace > with >= in label"));

export function having(report, verdict) {
  return report.mutants.filter((mutant) => mutant.verdict === verdict);
}

export function edited(report, edit) {
  const copy = structuredClone(report);
  edit(copy);
  return copy;
}

export function store(report, name = "mutants.json") {
  const path = join(newFolder(), name);
  writeFileSync(path, JSON.stringify(report));
  return path;
}

export function draw(report, format) {
  const { status, stdout, stderr } = start("mutator", ["report", store(report), "--format", format]);
  assert.equal(status, 0, stderr);
  return stdout;
}

export const clean = { ...real, findings: [], mutants: real.mutants.filter(({ verdict }) => verdict !== "survived") };

export const everyVerdict = edited(real, (report) => {
  const verdicts = ["runaway", "unviable", "not-built", "skipped", "flaky", "pending"];
  verdicts.forEach((verdict) => Object.assign(having(report, "killed")[0], { verdict, reason: `it is ${verdict}` }));
  having(report, "survived").at(-1).accepted = "it is harmless";
  Object.assign(having(report, "survived").at(-2), { accepted: "it is old", in_backlog: true });
});

export const compared = edited(real, (report) => {
  const survivors = having(report, "survived").map((mutant) => mutant.id);
  const { id, name } = having(report, "killed")[0];
  const fixed = [
    { id, name, verdict: "killed" },
    { id: "0123456789ab", name: "src/old.rs:1:1: replace 1 with 2 in gone", verdict: null },
  ];
  report.changes = { new: [survivors.pop()], unchanged: survivors, fixed };
});

export const awkward = edited(real, (report) => {
  const file = `src/${AWKWARD}.rs`;
  report.sources = { [file]: `${report.sources["src/lib.rs"]}// ${AWKWARD}` };
  Object.assign(report, { packages: [AWKWARD], notes: [AWKWARD], stopped: AWKWARD });
  report.branches.forEach((branch) => Object.assign(branch, { file, arm: AWKWARD }));
  for (const mutant of report.mutants) {
    Object.assign(mutant, { file, name: AWKWARD, function: AWKWARD, replacement: `${AWKWARD}\n\`\`\`\n# h` });
    if (mutant.killed_by) mutant.killed_by = AWKWARD;
    if (mutant.survival) {
      const branch = { ...mutant.survival.branch, file, arm: AWKWARD };
      Object.assign(mutant.survival, { says: AWKWARD, to_kill: AWKWARD, judges: [AWKWARD], branch });
    }
  }
});

/** 10,000 survivors, each on a line of its own and a finding of its own. */
export const huge = edited(real, (report) => {
  const [model, line] = [having(report, "survived")[0], "let total = count + 1;\n"];
  report.sources = { "src/lib.rs": line.repeat(10_000) };
  report.mutants = Array.from({ length: 10_000 }, (_, at) => {
    const start = at * line.length + line.indexOf("+");
    const name = `src/lib.rs:${at + 1}:19: replace + with - in sum`;
    return { ...model, id: `m${at + 1}`, name, line: at + 1, span: { start, end: start + 1 }, replacement: "-" };
  });
  Object.assign(report, { findings: [], branches: [] });
});

/** 60 findings of 5 survivors in two files. The last finding is by a rule, and the first names a test of its own. */
export const grouped = edited(huge, (report) => {
  report.sources["src/other.rs"] = report.sources["src/lib.rs"] = report.sources["src/lib.rs"].slice(0, 23 * 300);
  report.mutants = structuredClone(report.mutants.slice(0, 300).map((it) => ({ ...it, survival: { ...it.survival } })));
  report.mutants.forEach(({ survival }, at) => (survival.kind = at < 15 ? "reached" : "unnoticed"));
  report.mutants.slice(200).forEach((mutant) => (mutant.file = "src/other.rs"));
  report.mutants.slice(295).forEach((mutant) => (mutant.rule = "logging"));
  report.mutants[0].survival.judges = ["tests::the_only_one"];
  const ids = report.mutants.map(({ id }) => id);
  report.findings = Array.from({ length: 60 }, (_, at) => ({ ids: ids.slice(at * 5, at * 5 + 5) }));
});

export const audited = edited(everyVerdict, (report) => {
  const checks = [{ id: boundary.id, name: boundary.name, expected: "survived", found: "survived" }];
  report.audit = { seed: 7, controls: checks, rebuilds: checks, disagreements: [], undecided: [], not_examined: [] };
});
