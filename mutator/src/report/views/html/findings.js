// The first tab: each group of survivors that one new test could kill.

import { counted, growingList, having, make, prose } from "./dom.js";
import { filterOf, nothingMatches } from "./filters.js";
import { placeHere } from "./memory.js";
import { changeOf, findings, report, status } from "./model.js";
import { badges, evidence, mutantLine } from "./mutant.js";
import { link } from "./route.js";

/** A group of more is folded. */
const SHOWN_BESIDE = 3;

/**
 * @param {Route} route
 * @returns {Pane}
 */
export function findingsPane(route) {
  const shown = findingsOf(route);
  const list = growingList(shown, (mutants) => (mutants[0].rule ? ruleCard(mutants) : findingCard(mutants)));
  const emptiness = !shown.length && (findings.length ? nothingMatches() : noFindings());
  return { ...list, element: make("div.findings", fixedSurvivors(), emptiness, list.element) };
}

/** @param {Route} route */
export function findingsOf(route) {
  const matches = filterOf(route);
  return findings.map((mutants) => mutants.filter(matches)).filter((mutants) => mutants.length);
}

/** @param {Mutant[]} mutants */
function ruleCard(mutants) {
  const { rule } = mutants[0];
  const advice = `If no test should see that, set \`accept_rules = ["${rule}"]\` in mutants.toml.`;
  const lines = () => [make("p.line", make("span", prose(advice))), ...mutants.map(mutantLine)];
  const summary = `${counted(mutants.length, "survivor")} by the rule ${rule}`;
  return make("article.card.rule", folded(`rule-${rule}`, summary, false, lines));
}

/** @param {Mutant[]} mutants */
function findingCard([first, ...others]) {
  const title = link("a.title", { mutant: first.id }, make("code", changeOf(first)));
  const head = make("header", badges(first), make("h2", title), make("span.place", `${first.file}:${first.line}`));
  const summary = `${counted(others.length, "more mutant")} with the same cause`;
  const rest =
    others.length > 0 && folded(first.id, summary, others.length <= SHOWN_BESIDE, () => others.map(mutantLine));
  const test = [first, ...others].find((mutant) => mutant.suggestion)?.suggestion;
  return make("article.card", head, evidence(first, test), rest);
}

function noFindings() {
  const says =
    status.level === "clean"
      ? "No findings. Every mutant that could be run was caught, proven harmless or accepted."
      : "No survivor is listed, but this run is no pass: see above.";
  return make("div.empty", make("p", says));
}

function fixedSurvivors() {
  const fixed = report.changes?.fixed ?? [];
  const lines = () =>
    fixed.map(({ id, name, verdict }) => {
      const badge = make(`span.badge.${verdict ?? "skipped"}`, verdict ?? "gone");
      const content = [make("span.badges", badge), make("code.change", name)];
      return verdict ? link("a.line", { mutant: id }, content) : make("div.line", content);
    });
  const summary = `${counted(fixed.length, "survivor")} of the baseline fixed`;
  return fixed.length > 0 && make("div.card.fixed", folded("fixed", summary, false, lines));
}

/**
 * @param {string} id
 * @param {string} summary
 * @param {boolean} isOpenAtFirst
 * @param {() => HTMLElement[]} draw Not called until it is opened.
 */
function folded(id, summary, isOpenAtFirst, draw) {
  const details = having(make("details", make("summary", summary)), { id });
  const isOpen = placeHere()?.open.includes(id) ?? isOpenAtFirst;
  const fill = () => details.append(make("div", draw()));
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  details.toggleAttribute("open", isOpen);
  return details;
}
