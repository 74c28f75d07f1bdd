// The HTML report can be read and touched: WCAG 2.2's contrast of 4.5, and its targets of 24 pixels.

import assert from "node:assert/strict";
import { test } from "node:test";

import { open, press } from "./browser.js";
import { audited, compared } from "./reports.js";

/** Runs in the page. A canvas lays each translucent background over those behind it. */
function faults() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (fillStyle) => {
    Object.assign(canvas, { fillStyle }).fillRect(0, 0, 1, 1);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const outermostFirst = (element) => (element ? [...outermostFirst(element.parentElement), element] : []);
  const isFaint = (element) => {
    const behind = outermostFirst(element).map((it) => paint(getComputedStyle(it).backgroundColor));
    const ratio = paint(getComputedStyle(element).color) / behind.at(-1);
    return Math.max(ratio, 1 / ratio) < 4.5;
  };
  const isSmall = (element) => Math.min(element.offsetWidth, element.offsetHeight) < 24;
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const hasText = (element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  // The standard exempts a link within a line of text.
  const small = shown("a:not(.survives, dd a), button, input, select, summary").filter(isSmall);
  const faint = shown("body *").filter(hasText).filter(isFaint);
  return [...new Set([...small.map((it) => `small: ${it.className}`), ...faint.map((it) => `faint: ${it.className}`)])];
}

for (const [colorScheme, width] of Object.entries({ light: 1280, dark: 390 })) {
  test(`text has contrast and targets have size, in the ${colorScheme} theme at ${width} pixels`, async (t) => {
    for (const report of [audited, compared]) {
      const page = await open(t, report, "view=run&search=src", { colorScheme, viewport: { width, height: 800 } });
      for (const key of "12jj34") {
        await press(page, key);
        assert.deepEqual(await page.evaluate(faults), [], key);
      }
      await page.addStyleTag({ content: ".theme { color: gray; width: 23px; padding: 0 }" });
      assert.deepEqual(await page.evaluate(faults), ["small: theme", "faint: theme"]);
    }
  });
}
