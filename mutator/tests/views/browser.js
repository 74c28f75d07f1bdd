// Opens a report in headless Chromium.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { draw, newFolder } from "./reports.js";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/** The test fails if the page throws, logs an error or asks for anything but itself. */
export async function open(t, report, hash = "", options = {}) {
  const path = join(newFolder(), "mutants.html");
  writeFileSync(path, draw(report, "html"));
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
  const [address, faults] = [pathToFileURL(path).href, []];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${address}#${hash}`);
  return page;
}

export const OPEN_ID = ".listing .card a.place";

export function count(page, selector) {
  return page.locator(selector).count();
}

export function texts(page, selector) {
  return page.locator(selector).allTextContents();
}

/** Does something that changes the address, and waits until the page has answered. */
export async function navigating(page, action) {
  const arrival = await page.evaluateHandle(() => [new Promise((done) => addEventListener("hashchange", done))]);
  await action();
  await arrival.evaluate(([changed]) => changed.then(() => {}));
}

export function press(page, key) {
  return navigating(page, () => page.keyboard.press(key));
}
