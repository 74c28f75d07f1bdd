// All that a reader chooses lives in the address, so that any state can be linked to and gone back from.

import { having, make } from "./dom.js";

export const VIEWS = ["findings", "source", "mutants", "run"];

/** @returns {Route} */
export function currentRoute() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const field = (/** @type {string} */ name) => fields.get(name) ?? "";
  const implied = field("mutant") || field("file") ? "source" : "findings";
  return {
    view: VIEWS.includes(field("view")) ? field("view") : implied,
    file: field("file"),
    mutant: field("mutant"),
    search: field("search"),
    status: field("status"),
    kind: field("kind"),
    path: field("path"),
    operator: field("operator"),
  };
}

/** @param {Partial<Route>} changes To the current route, of which only the filters carry over to another place. */
export function addressOf(changes) {
  const moves = "view" in changes || "file" in changes || "mutant" in changes;
  const route = { ...currentRoute(), ...(moves && { view: "", file: "", mutant: "" }), ...changes };
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/**
 * @param {string} selector
 * @param {Partial<Route>} changes
 * @param {(Child | Child[])[]} children
 */
export function link(selector, changes, ...children) {
  return having(make(selector, ...children), { href: addressOf(changes) });
}

/** @param {Partial<Route>} changes */
export function go(changes) {
  location.hash = addressOf(changes);
}

/**
 * Like `go`, for steps too small to be worth a place in the history.
 * @param {Partial<Route>} changes
 */
export function adjust(changes) {
  location.replace(addressOf(changes));
}
