// The HTML report, used as a reader would.

import assert from "node:assert/strict";
import { test } from "node:test";

import { count, navigating, OPEN_ID, open, press, texts } from "./browser.js";
import { AWKWARD, awkward, boundary, compared, edited, everyVerdict, having, huge, real } from "./reports.js";

const survivors = having(real, "survived");

function isOnScreen(page, selector) {
  return page.locator(selector).evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
}

test("the page opens on the findings, each with its branch, its diff and its advice", async (t) => {
  const page = await open(t, real);
  assert.deepEqual(await texts(page, "h1"), [`${survivors.length} mutants survived`]);
  assert.equal(await count(page, "article"), real.findings.length);
  const card = page.locator("article", { hasText: "in fee" }).first();
  assert.deepEqual(await texts(card, ".decider"), ["is_waived"]);
  assert.match(await card.locator(".advice").textContent(), /a case in which is_waived is true/);
});

test("a link to a mutant opens its diff at its line, also after wide characters and with CRLF", async (t) => {
  const page = await open(t, real, `mutant=${boundary.id}`);
  const line = real.sources["src/lib.rs"].split("\r\n")[3];
  assert.deepEqual(await texts(page, ".removed .text, .added .text"), [line, line.replace("count >", "count >=")]);
  assert.deepEqual(await texts(page, ".taken-out, .put-in"), [">", ">="]);
  assert.deepEqual(await texts(page, ".row:has(+ .card) .gutter"), ["4"]);
});

test("a branch in another file is drawn from that file", async (t) => {
  const report = edited(real, ({ mutants, sources }) => {
    sources["src/caller.rs"] = "\nif is_late { label(1) }\n";
    const branch = { file: "src/caller.rs", line: 2, arm: "`is_late` is true", span: { start: 4, end: 11 } };
    mutants.find(({ id }) => id === boundary.id).survival.branch = branch;
  });
  const page = await open(t, report, `mutant=${boundary.id}`);
  assert.deepEqual(await texts(page, ".gap .text, .decider"), ["src/caller.rs", "is_late", "src/lib.rs"]);
});

test("a link to a mutant that is not in the report says so", async (t) => {
  const page = await open(t, real, "mutant=constructor");
  assert.deepEqual(await texts(page, "main"), ["This report has no mutant constructor."]);
});

test("each mutant is in the source, and opens with its proof, its killer or its reason", async (t) => {
  const page = await open(t, everyVerdict, "view=source");
  assert.equal(await count(page, ".pip"), everyVerdict.mutants.length);
  const first = (verdict) => having(everyVerdict, verdict)[0];
  const cases = [
    [first("no-op"), first("no-op").proof.rule],
    [first("killed"), first("killed").killed_by],
    [first("flaky"), "it is flaky"],
    [having(everyVerdict, "survived").at(-1), "it is harmless"],
  ];
  for (const [{ id }, says] of cases) {
    await navigating(page, () => page.click(`[data-id="${id}"]`));
    assert.ok((await page.textContent(".listing dl")).includes(says), says);
  }
});

test("the source tells branches that were taken from those that were not", async (t) => {
  const page = await open(t, real, "view=source");
  assert.deepEqual(await texts(page, ".row:has(.untaken) :is(.gutter, .arm)"), [
    "8",
    "no test in which is_waived is true",
    "else 1 test",
  ]);
  assert.equal((await texts(page, ".unreached")).join("").trim(), "return amount / 4 + 3;");
  assert.equal(await count(page, ".arm"), real.branches.length);
});

test("files are listed by folder, and the list keeps its place with the open one in view", async (t) => {
  const many = edited(real, (report) => {
    for (let at = 10; at < 70; at++) report.sources[`crates/deep/src/file${at}.rs`] = "";
    for (let at = 10; at < 30; at++) report.sources[`tools/tool${at}.rs`] = "";
    report.sources["src/a/inner.rs"] = report.sources["src/z.rs"] = report.sources["build.rs"] = "";
  });
  const page = await open(t, many, `mutant=${boundary.id}`);
  const names = await texts(page, ".files h3, .files a > span:first-child");
  assert.deepEqual(names.slice(0, 3), ["build.rs", "crates/deep/src/", "file10.rs"]);
  assert.deepEqual(names.slice(62, 68), ["src/a/", "inner.rs", "src/", "lib.rs", "z.rs", "tools/"]);
  assert.ok(await isOnScreen(page, ".files [aria-current=true]"));
  const scrolled = () => page.locator(".files").evaluate((list) => list.scrollTop);
  const before = await scrolled();
  await navigating(page, () => page.click(".files a:has-text('file68.rs')"));
  assert.deepEqual([await texts(page, ".file h2"), await scrolled()], [["crates/deep/src/file68.rs"], before]);
});

test("filters narrow the list, combine, and outlive a reload", async (t) => {
  const page = await open(t, real);
  const killed = having(real, "killed");
  await navigating(page, () => page.click(".chip.killed"));
  assert.equal(await count(page, ".line"), killed.length);
  await navigating(page, () => page.selectOption("[aria-label=Operator]", boundary.operator));
  await navigating(page, () => page.fill("input", "LARGER"));
  await page.reload();
  const expected = killed.filter((mutant) => mutant.function === "larger" && mutant.operator === boundary.operator);
  assert.ok(expected.length > 0);
  assert.equal(await count(page, ".line"), expected.length);
  await navigating(page, () => page.fill("input", "no such thing"));
  await navigating(page, () => page.click(".empty button"));
  assert.match(await page.textContent(".count"), new RegExp(`^${real.mutants.length} of`));
});

test("the keyboard walks the findings and the source, and is left alone while one types", async (t) => {
  const page = await open(t, real, "status=survived");
  for (const key of "jjk") await page.keyboard.press(key);
  await press(page, "Enter");
  const at = survivors.findIndex(({ id }) => id === real.findings[0].ids[0]);
  assert.deepEqual(await texts(page, OPEN_ID), [survivors[at].id]);
  await press(page, "j");
  assert.deepEqual(await texts(page, OPEN_ID), [survivors[at + 1].id]);
  await press(page, "Escape");
  assert.deepEqual(await texts(page, OPEN_ID), []);
  await press(page, "4");
  await page.keyboard.press("/");
  await press(page, "1");
  assert.deepEqual([await page.inputValue("input"), await count(page, ".record")], ["1", 1]);
});

test("the page follows the system's theme until `t` is pressed, and remembers that", async (t) => {
  const page = await open(t, real, "", { colorScheme: "dark" });
  const isDark = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128);
  assert.equal(await isDark(), true);
  await page.keyboard.press("t");
  assert.equal(await isDark(), false);
  await page.reload();
  assert.equal(await isDark(), false);
});

test("against a baseline, the new survivor comes first and the fixed ones are listed", async (t) => {
  const page = await open(t, compared);
  assert.equal(
    await page.getAttribute("article:has(.badge.new):first-child .title", "href"),
    `#mutant=${compared.changes.new[0]}`,
  );
  await page.click(".fixed summary");
  await page.waitForSelector(".fixed .line");
  assert.deepEqual(await texts(page, ".fixed .badge"), ["killed", "gone"]);
  await navigating(page, () => page.click(".chip.new"));
  assert.equal(await count(page, "article"), 1);
  await press(page, "Escape");
  await press(page, "3");
  assert.equal(await count(page, ".line:first-child .badge.new"), 1);
});

test("awkward text stays text on every tab, and none is wider than a phone", async (t) => {
  const page = await open(t, awkward, "view=mutants", { viewport: { width: 390, height: 800 } });
  const shown = AWKWARD.split("\u001b")[0];
  assert.ok((await page.title()).includes(shown));
  for (const key of "12j34") {
    await press(page, key);
    const text = await page.textContent("main");
    assert.ok(text.includes(`${shown}\\u{1b}`), key);
    assert.doesNotMatch(text, /\p{Cc}/u);
    assert.deepEqual([await count(page, "img"), await count(page, "script")], [0, 2]);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, key);
  }
});

test("a mutant whose source is missing still has its reason", async (t) => {
  const page = await open(
    t,
    edited(real, (report) => (report.sources = {})),
    `mutant=${boundary.id}`,
  );
  assert.match(await page.textContent(".listing .card"), /does not hold this mutant's source.*To kill it/);
});

test("of 10,000 mutants only those near the window are drawn, and all can be reached", async (t) => {
  const page = await open(t, huge, "mutant=m9000");
  assert.deepEqual(await texts(page, ".row:has(+ .card) .gutter"), ["9000"]);
  await page.waitForSelector('[data-id="m9001"]');
  assert.ok(await isOnScreen(page, ".listing .card"));
  assert.ok((await count(page, ".pip")) < 2500);
  await press(page, "1");
  const drawn = await count(page, "article");
  assert.ok(drawn < 200);
  await page.keyboard.press("End");
  await page.waitForSelector(`article:nth-child(${drawn + 1})`);
  await navigating(page, () => page.fill("input", "m10000"));
  assert.deepEqual(await texts(page, "article .place"), ["src/lib.rs:10000"]);
});
