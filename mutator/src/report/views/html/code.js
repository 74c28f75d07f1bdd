// Draws lines of source, and a mutant as a diff among them.

import { having, make, prose } from "./dom.js";
import { sourceOf } from "./model.js";

/** @import { Source } from "./source.js" */

/** A replaced body can be long, and its first lines say enough. */
const DIFF_LINES = 8;
/** A note stands under what it is about, unless that would leave it no room. */
const NOTE_INDENT = 40;

/**
 * @param {Source} source
 * @param {Span} span Within one line.
 * @param {Mark[]} marks
 */
export function coloured(source, { start, end }, marks = []) {
  const here = marks.filter((mark) => mark.start < end && mark.end > start);
  const cuts = new Set(here.flatMap((mark) => [mark.start, mark.end]));
  /** @type {Child[]} */
  const pieces = [];
  for (let from = start, to = start + 1; from < end; to++) {
    if (to < end && source.colours[to] === source.colours[from] && !cuts.has(to)) continue;
    const around = here.filter((mark) => mark.start <= from && from < mark.end);
    const classes = [source.colourAt(from), ...around.map((mark) => mark.name)].filter(Boolean);
    const text = source.text.slice(from, to);
    const href = around.sort((a, b) => a.end - a.start - (b.end - b.start)).find((mark) => mark.href)?.href;
    const piece = classes.length ? make([href ? "a" : "span", ...classes].join("."), text) : text;
    // The keyboard reaches the same mutant by its sign at the end of the line.
    pieces.push(
      href && typeof piece !== "string" ? having(piece, { href, tabindex: "-1", draggable: "false" }) : piece,
    );
    from = to;
  }
  return pieces;
}

/**
 * @param {string} classes Each after a dot.
 * @param {number | string} gutter
 * @param {(Child | Child[])[]} content
 */
export function row(classes, gutter, ...content) {
  return make(`div.row${classes}`, make("span.gutter", String(gutter)), make("span.text", ...content));
}

/**
 * The mutant's diff, and around it the lines of the branches that explain it.
 * @param {Mutant} mutant
 * @param {Branch[]} branches
 */
export function excerpt(mutant, branches) {
  const source = sourceOf(mutant.file);
  const span = source.locate(mutant.span);
  if (!span) return make("p.faint", "The report does not hold this mutant's source.");
  const [first, last] = [source.lineAt(span.start), source.lineAt(span.end)];
  const local = branches.filter((branch) => branch.file === mutant.file);
  const { marks, notesAt, lines } = annotations(source, local);
  const context = branches.length ? [first - 1, last + 1].filter((line) => line >= 1 && line <= source.lineCount) : [];
  const outside = [...context, ...lines].filter((line) => line < first || line > last);
  const rows = [];
  let next = 0;
  for (const line of [...new Set([first, ...outside])].sort((a, b) => a - b)) {
    if (next && line > next) rows.push(row(".gap", "⋮"));
    next = (line === first ? last : line) + 1;
    if (line === first) rows.push(...diffRows(source, span, mutant.replacement, marks));
    else rows.push(row("", line, coloured(source, source.line(line), marks)));
    rows.push(...notesAt(line, next));
  }
  const elsewhere = branches.filter((branch) => branch.file !== mutant.file).map(foreignBranch);
  return make("div.excerpts", elsewhere, make("div.code", elsewhere.length > 0 && row(".gap", "", mutant.file), rows));
}

/** @param {Branch} branch */
function foreignBranch(branch) {
  const source = sourceOf(branch.file);
  const { marks, notesAt, lines } = annotations(source, [branch]);
  const rows = lines.map((line) => row("", line, coloured(source, source.line(line), marks)));
  return make("div.code", row(".gap", "", branch.file), rows, notesAt(1, Infinity));
}

/**
 * @param {Source} source
 * @param {Branch[]} branches
 */
function annotations(source, branches) {
  const placed = branches.flatMap(({ span, arm }) => {
    const found = source.locate(span);
    return found ? [{ ...found, name: "decider", line: source.lineAt(found.start), arm }] : [];
  });
  /** @type {(from: number, to: number) => HTMLElement[]} */
  const notesAt = (from, to) =>
    placed
      .filter(({ line }) => from <= line && line < to)
      .map(({ line, start, arm }) => {
        const indent = source.text.slice(source.line(line).start, start).replace(/\S/gu, " ");
        return row(".note", "", indent.slice(0, NOTE_INDENT), "└ ", make("span", prose(arm)));
      });
  return { marks: placed, notesAt, lines: placed.map(({ line }) => line) };
}

/**
 * @param {Source} source
 * @param {Span} span
 * @param {string} replacement
 * @param {Mark[]} marks
 */
function diffRows(source, span, replacement, marks) {
  const [first, last] = [source.lineAt(span.start), source.lineAt(span.end)];
  const taken = first === last ? [...marks, { ...span, name: "taken-out" }] : marks;
  const removed = clippedRows(last - first + 1, (at) =>
    row(".removed", first + at, coloured(source, source.line(first + at), taken)),
  );
  const before = coloured(source, { start: source.line(first).start, end: span.start });
  const after = coloured(source, { start: span.end, end: source.line(last).end });
  const parts = replacement.split(/\r?\n/);
  const added = clippedRows(parts.length, (at) =>
    row(".added", "", at ? [] : before, make("span.put-in", parts[at]), at === parts.length - 1 ? after : []),
  );
  return [...removed, ...added];
}

/**
 * @param {number} count
 * @param {(at: number) => HTMLElement} draw
 */
function clippedRows(count, draw) {
  const rows = Array.from({ length: Math.min(count, DIFF_LINES) }, (_, at) => draw(at));
  return count > DIFF_LINES ? [...rows, row(".gap", "⋮", `and ${count - DIFF_LINES} more`)] : rows;
}
