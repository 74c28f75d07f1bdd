// One mutant: as a badge, as a line of a list, and with all that is known of it.

import { excerpt } from "./code.js";
import { definitions, having, make, prose } from "./dom.js";
import { changeOf, isNew, mutantsById, report, STATUSES, statusOf } from "./model.js";
import { link } from "./route.js";

/** @type {Record<Kind, string>} */
const JUDGES_ROLE = {
  "never-reached": "Nearest",
  "never-differed": "Run by",
  unnoticed: "Should have failed",
  reached: "Run by",
};

/** @param {Mutant} mutant */
export function badges(mutant) {
  const status = statusOf(mutant);
  const kind = status === "survived" && mutant.survival?.kind.replace("-", " ");
  const age = isNew(mutant) ? make("span.badge.new", "new") : make("span.badge.skipped", "unchanged");
  return [
    having(make(`span.badge.${status}`, status), { title: STATUSES[status].means }),
    kind && make("span.badge.kind", kind),
    status === "survived" && report.changes && age,
  ];
}

/** @param {Mutant} mutant */
export function mutantLine(mutant) {
  const place = make("span.place", `${mutant.file}:${mutant.line}`);
  const change = make("code.change", changeOf(mutant));
  return link("a.line", { mutant: mutant.id }, make("span.badges", badges(mutant)), change, place);
}

/**
 * Its diff, and why it has its verdict.
 * @param {Mutant} mutant
 * @param {Suggestion | undefined} test
 */
export function evidence(mutant, test = mutant.suggestion) {
  const { survival, proof, same_as, search } = mutant;
  const reason = `likely equivalent: ${search?.reached} inputs showed no difference`;
  const twin = same_as && mutantsById.get(same_as.id);
  const retry = report.findings.find((finding) => finding.ids.includes(mutant.id))?.retry;
  const facts = definitions([
    ...(survival ? survivalFacts(survival) : []),
    [mutant.verdict === "runaway" ? "Ran away in" : "Killed by", mutant.killed_by && make("code", mutant.killed_by)],
    ["Reason", mutant.reason && prose(mutant.reason)],
    ["Proof", proof && [...prose(proof.says), make("span.faint", ` (${proof.rule})`)]],
    [
      "Same as",
      same_as && [twin ? link("a", { mutant: twin.id }, twin.name) : same_as.id, ": ", ...prose(same_as.says)],
    ],
    ["To retry it", retry && make("code", retry)],
    ["Search", search && prose(search.says)],
    ["To accept it", search?.likely_equivalent && make("code", `mutator accept ${mutant.id} --reason '${reason}'`)],
    ["Rule", mutant.rule],
    [mutant.in_backlog ? "In the backlog" : "Accepted", mutant.accepted && prose(mutant.accepted)],
    ["Built", mutant.rebuilt && `by itself, from its diff${mutant.route ? `, because ${mutant.route}` : ""}`],
  ]);
  return [
    excerpt(mutant, survival ? branchesOf(survival) : []),
    facts,
    survival && make("p.advice", make("b", "To kill it"), make("span", prose(survival.to_kill))),
    test && suggested(test),
  ];
}

/** @param {Suggestion} test */
function suggested({ file, code }) {
  const lines = code.trimEnd().split("\n");
  const [text, copy] = [
    make(
      "pre",
      lines.map((line) => make("div", line || " ")),
    ),
    make("button", "Copy"),
  ];
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code);
      copy.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      getSelection()?.selectAllChildren(text);
      copy.textContent = "Selected";
    }
  };
  return make("div.suggested", make("p", make("span", "A test for it, in ", make("code", file)), copy), text);
}

/** @param {Survival} survival */
function branchesOf({ kind, branch, first_parting }) {
  const deciding = kind === "never-reached" ? branch : { ...branch, arm: `reached when ${branch.arm}` };
  return first_parting ? [deciding, first_parting] : [deciding];
}

/**
 * @param {Survival} survival
 * @returns {[string, Child | Child[]][]}
 */
function survivalFacts({ kind, says, path, values, judges, judge_count }) {
  const steps = path.slice(1).flatMap(({ arm, line }, at) => [at > 0 && ", then ", ...prose(`${arm} (line ${line})`)]);
  const names = judges.flatMap((name, at) => [at > 0 && ", ", make("code", name)]);
  const more = judge_count - judges.length;
  return [
    ["Why", prose(says)],
    ["Path", path.length > 2 && steps],
    ["Values seen", values && prose(values)],
    [JUDGES_ROLE[kind], more > 0 ? [...names, ` and ${more} more`] : names],
  ];
}
