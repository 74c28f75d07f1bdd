// The source tab: the files, and the one that is open.

import { make } from "./dom.js";
import { filterOf } from "./filters.js";
import { fileList, revealOpenFile } from "./folders.js";
import { Listing } from "./listing.js";
import { findings, mutantsByFile, mutantsById, paths, trafficByFile } from "./model.js";
import { adjust, currentRoute } from "./route.js";

/** @type {{ key: string, listing: Listing, element: HTMLElement } | undefined} Kept while only the mutant changes. */
let drawn;

/**
 * @param {Route} route
 * @returns {Pane}
 */
export function sourcePane(route) {
  const mutant = mutantsById.get(route.mutant);
  if (route.mutant && !mutant) return missing(`This report has no mutant ${route.mutant}.`);
  const path = mutant?.file ?? (route.file || (findings[0]?.[0].file ?? paths[0]));
  if (!paths.includes(path)) return missing(`This report holds no source${route.file && ` of ${route.file}`}.`);
  const matches = filterOf(route);
  const key = JSON.stringify([path, route.search, route.status, route.operator]);
  if (drawn?.key !== key) {
    const listing = new Listing(path, mutantsIn(path).filter(matches));
    const file = make("section.card.file", fileHeader(path), listing.element);
    drawn = { key, listing, element: make("div.source", fileList(path, matches), file) };
  }
  const { listing, element } = drawn;
  listing.select(mutant);
  const settle = () => {
    revealOpenFile();
    reveal(listing.card);
  };
  return { element, step: (by) => stepFrom(path, by), settle };
}

/** @param {string} says */
function missing(says) {
  return { element: make("div.empty", make("p", says)) };
}

/** @param {string} path */
function mutantsIn(path) {
  return [...(mutantsByFile.get(path) ?? [])].sort((a, b) => a.line - b.line || a.column - b.column);
}

/**
 * Goes to the nearest mutant that passes the filters, in whichever file it is.
 * @param {string} path
 * @param {number} by
 */
function stepFrom(path, by) {
  const route = currentRoute();
  const byFile = paths.map(mutantsIn);
  const all = byFile.flat();
  const selected = all.findIndex((mutant) => mutant.id === route.mutant);
  const top = byFile.slice(0, paths.indexOf(path)).flat().length;
  const ahead = by > 0 ? all.slice(selected < 0 ? top : selected + 1) : all.slice(0, selected < 0 ? top : selected);
  const next = (by > 0 ? ahead : ahead.reverse()).find(filterOf(route));
  if (next) adjust({ mutant: next.id });
}

/** @param {HTMLElement | undefined} card */
function reveal(card) {
  const box = card?.getBoundingClientRect();
  if (box && (box.top < innerHeight / 6 || box.bottom > innerHeight)) card?.scrollIntoView({ block: "center" });
}

/** @param {string} path */
function fileHeader(path) {
  const arms = trafficByFile.get(path) ?? [];
  const taken = `${arms.filter((arm) => arm.judges).length} of ${arms.length} functions and branches taken`;
  return make("header", make("h2", make("code", path)), make("span.place", arms.length ? taken : "no branch traced"));
}
