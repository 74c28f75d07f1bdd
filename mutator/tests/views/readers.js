// Reads each view as its consumer does. A view that breaks its schema fails here.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import Ajv from "ajv";
import Ajv04 from "ajv-draft-04";
import withFormats from "ajv-formats";
import Ajv2020 from "ajv/dist/2020.js";
import MarkdownIt from "markdown-it";
import { schema as strykerSchema } from "mutation-testing-report-schema";

import { draw, start } from "./reports.js";

const sarifSchema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
const ownSchema = JSON.parse(readFileSync("reports/mutants.schema.json", "utf8"));

function validator(Dialect, schema) {
  // SARIF's patterns are not valid in Unicode mode.
  const ajv = withFormats(new Dialect({ strict: false, unicodeRegExp: false, logger: false }));
  const fits = ajv.compile(schema);
  return (value) => {
    assert.ok(fits(value), ajv.errorsText(fits.errors));
    return value;
  };
}

export const validSarif = validator(Ajv04, sarifSchema);
export const validStryker = validator(Ajv, strykerSchema);
export const validReport = validator(Ajv2020, ownSchema);

export const sarif = (report) => validSarif(JSON.parse(draw(report, "sarif"))).runs[0];
export const stryker = (report) => validStryker(JSON.parse(draw(report, "stryker")));
export const markdown = (report) => new MarkdownIt({ html: true }).render(draw(report, "markdown"));

export function gateOnJunit(report) {
  const { stdout } = start("gate", ["read", "--json-out", "--junit", "-"], { input: draw(report, "junit") });
  const { state, reports } = JSON.parse(stdout);
  return { state, ...reports[0] };
}

export function annotations(report) {
  const lines = draw(report, "github").split(/\r\n?|\n/);
  assert.equal(lines.pop(), "");
  return lines.map((line) => {
    const [, level, properties, message] = /^::(error|warning|notice) ([^:]*)::(.*)$/.exec(line) ?? assert.fail(line);
    const pairs = properties.split(",").map((pair) => pair.split(/=(.*)/).map(decodeURIComponent));
    return { level, ...Object.fromEntries(pairs), message: decodeURIComponent(message) };
  });
}
