// The tab that lists every mutant, with those that need a reader first.

import { counted, growingList, make } from "./dom.js";
import { filterOf, nothingMatches } from "./filters.js";
import { grouped, isNew, report, STATUS_ORDER, statusOf } from "./model.js";
import { mutantLine } from "./mutant.js";

/**
 * @param {Route} route
 * @returns {Pane}
 */
export function mutantsPane(route) {
  const byStatus = grouped(report.mutants.filter(filterOf(route)), statusOf);
  const shown = STATUS_ORDER.flatMap((status) => byStatus.get(status) ?? []);
  shown.sort((a, b) => Number(isNew(b)) - Number(isNew(a)));
  if (!shown.length) return { element: nothingMatches() };
  const list = growingList(shown, mutantLine);
  const count = `${shown.length.toLocaleString("en")} of ${counted(report.mutants.length, "mutant")}`;
  return { ...list, element: make("div", make("p.faint.count", count), make("div.card.table", list.element)) };
}
