// The first tab: each group of survivors that one new test could kill.

import { counted, growingList, make } from "./dom.js";
import { filterOf, nothingMatches } from "./filters.js";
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
  const matches = filterOf(route);
  const shown = findings.map((mutants) => mutants.filter(matches)).filter((mutants) => mutants.length);
  const list = growingList(shown, findingCard);
  const emptiness = !shown.length && (findings.length ? nothingMatches() : noFindings());
  return { ...list, element: make("div.findings", fixedSurvivors(), emptiness, list.element) };
}

/** @param {Mutant[]} mutants */
function findingCard([first, ...others]) {
  const title = link("a.title", { mutant: first.id }, make("code", changeOf(first)));
  const head = make("header", badges(first), make("h2", title), make("span.place", `${first.file}:${first.line}`));
  const summary = `The same test may kill ${counted(others.length, "more mutant")}`;
  const rest = others.length > 0 && folded(summary, others.length <= SHOWN_BESIDE, () => others.map(mutantLine));
  return make("article.card", head, evidence(first), rest);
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
  return fixed.length > 0 && make("div.card.fixed", folded(summary, false, lines));
}

/**
 * @param {string} summary
 * @param {boolean} isOpen
 * @param {() => HTMLElement[]} draw Not called until it is opened.
 */
function folded(summary, isOpen, draw) {
  const details = make("details", make("summary", summary));
  const fill = () => details.append(make("div", draw()));
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  details.toggleAttribute("open", isOpen);
  return details;
}
