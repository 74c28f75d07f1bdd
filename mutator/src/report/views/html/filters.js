// Which mutants the reader has asked for, and the controls to ask with.

import { having, make } from "./dom.js";
import { isNew, report, STATUSES, statusOf, tally } from "./model.js";
import { adjust, currentRoute } from "./route.js";

export const NO_FILTERS = { search: "", status: "", operator: "" };

/**
 * @param {Route} route
 * @returns {(mutant: Mutant) => boolean}
 */
export function filterOf({ search, status, operator }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const isFound = (/** @type {Mutant} */ { id, name, killed_by, survival, proof }) => {
    const text = [id, name, killed_by, survival?.kind, proof?.rule].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (mutant) =>
    (!status || (status === "new" ? isNew(mutant) : statusOf(mutant) === status)) &&
    (!operator || mutant.operator === operator) &&
    (!words.length || isFound(mutant));
}

export const searchBox = /** @type {HTMLInputElement} */ (
  having(make("input"), { type: "search", placeholder: "Search files, functions, tests, ids", "aria-label": "Search" })
);
searchBox.oninput = () => adjust({ search: searchBox.value });

const operatorMenu = /** @type {HTMLSelectElement} */ (having(make("select"), { "aria-label": "Operator" }));
const operators = [...new Set(report.mutants.map((mutant) => mutant.operator))].sort();
operatorMenu.append(new Option("All operators", ""), ...operators.map((name) => new Option(name)));
operatorMenu.onchange = () => adjust({ operator: operatorMenu.value });

export const filterFields = make("div.fields", searchBox, operatorMenu);

export const statusChips = make(
  "div.chips",
  report.changes && chip("new", report.mutants.filter(isNew).length, "It did not survive in the baseline"),
  tally(report.mutants).map(([status, count]) => chip(status, count, STATUSES[status].means)),
);

/**
 * @param {string} status
 * @param {number} count
 * @param {string} title
 */
function chip(status, count, title) {
  const button = make(`button.chip.${status}`, make("b", count.toLocaleString("en")), ` ${status}`);
  button.onclick = () => {
    const route = currentRoute();
    const shownHere = route.view === "findings" ? ["new", "survived"].includes(status) : route.view !== "run";
    adjust(route.status === status ? { status: "" } : { status, ...(!shownHere && { view: "mutants" }) });
  };
  return having(button, { title, value: status });
}

/** @param {Route} route */
export function showFilters(route) {
  // The address lags behind quick typing.
  if (document.activeElement !== searchBox) searchBox.value = route.search;
  operatorMenu.value = route.operator;
  for (const button of statusChips.querySelectorAll("button")) {
    button.ariaPressed = String(button.value === route.status);
  }
}

export function nothingMatches() {
  const clear = make("button", "Clear the filters");
  clear.onclick = () => adjust(NO_FILTERS);
  return make("div.empty", make("p", "No mutant here matches the filters."), clear);
}
