// The editor's main flow in Firefox. tests/app/page/test_firefox.py runs it with Firefox's path and a server's address.
/* global document, window */

import assert from "node:assert/strict";

import { launch } from "puppeteer-core";

const [executablePath, url] = process.argv.slice(2);
const ROOM = "The room 🙂 was ___, and the staff were ___.";
const PATIENCE = 120_000;

const browser = await launch({ browser: "firefox", executablePath, timeout: PATIENCE });
const page = await browser.newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.setDefaultTimeout(PATIENCE);

async function press(...keys) {
  for (const key of keys) await page.keyboard.down(key);
  for (const key of keys.toReversed()) await page.keyboard.up(key);
}

/** Waits until the elements' values or texts, joined by bars, begin with `wanted`, or with `whole` are equal to it. */
async function shows(selector, wanted, whole = true) {
  const read = (selector) =>
    [...document.querySelectorAll(selector)].map((node) => node.value ?? node.textContent).join("|");
  for (const deadline = Date.now() + PATIENCE; ; await new Promise((resolve) => setTimeout(resolve, 100))) {
    const found = await page.evaluate(read, selector);
    if ((whole ? found : found.slice(0, wanted.length)) === wanted) return;
    assert.ok(Date.now() < deadline, `${selector} shows “${found}”, and not “${wanted}”`);
  }
}

const ready = () => page.waitForSelector("#draft:enabled");

/** Holds back every request for fills until `window.release` is called. */
function holdFills() {
  const [send, released] = [window.fetch, new Promise((resolve) => (window.release = resolve))];
  window.fetch = async (address, options) => (
    String(address).endsWith("/fill") && (await released),
    send(address, options)
  );
}

async function writeOnAndAccept() {
  await page.evaluate(holdFills);
  await page.type("#draft", ROOM);
  await press("Control", "Enter");
  await page.waitForSelector("#stop", { visible: true });
  await page.keyboard.type(" It was");
  await page.evaluate("release()");
  await shows("#activity", "Filled", false);
  await page.keyboard.type(" cold.");
  const draft = `${ROOM} It was cold.`;
  await shows("#draft", draft);

  await press("Control", "g");
  await shows("#mirror .previewed", "lovely|bright");
  await press("Enter");
  const filled = draft.replace("___", "lovely").replace("___", "bright");
  await shows("#draft", filled);
  await press("Control", "z");
  await shows("#draft", draft);
  await press("Control", "Shift", "Z");
  await shows("#draft", filled);
  return filled;
}

async function rewriteAndReload(text) {
  await page.click("#rewrite");
  await shows("#activity", "Found", false);
  await page.click("#steered [data-key=edit]");
  await page.keyboard.type("snug");
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/firefox.png` });
  await press("Enter");
  await shows("#draft", text.replace("cold", "snug"));
  await shows("#saved", "Saved");
  await page.reload();
  await ready();
  await shows("#draft", text.replace("cold", "snug"));
  await page.click("#undo");
  await shows("#draft", text);
}

/** A click on a highlight reaches the box above it, so the caret shows whether the two wrap alike. */
async function clickOnHighlight() {
  const text = `${"The tide, a well-known\tfact of life, went out  again. ".repeat(60)}It was ___.`;
  await page.focus("#draft");
  await press("Control", "a");
  await page.evaluate((text) => document.execCommand("insertText", false, text), text);
  const blank = await page.waitForSelector("#mirror .blank");
  await blank.scrollIntoView();
  const { x, y, height } = await blank.boundingBox();
  await page.mouse.click(x + 1, y + height / 2);
  await page.keyboard.type("so ");
  await shows("#draft", text.replace("___", "so ___"));
}

try {
  await page.setViewport({ width: 1366, height: 820 });
  await page.goto(url);
  await ready();
  await rewriteAndReload(await writeOnAndAccept());
  await clickOnHighlight();
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
