// The page's main paths in Firefox. Playwright drives only its own build of that, so Puppeteer does it here.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { browserPath, startDaemon } from "./harness.js";

const PHOTO = new URL("../../docs/playground.png", import.meta.url).pathname;
// Puppeteer turns off updates and telemetry. Without names and proxies, what is left can reach no other host.
const NO_BACKGROUND_NETWORK = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "dom.push.connection.enabled": false,
};

const scratch = mkdtempSync(join(tmpdir(), "playground-"));
const downloads = mkdtempSync(join(scratch, "downloads-"));
const daemon = await startDaemon();
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: browserPath("firefox-esr", "FIREFOX"),
  env: { PATH: process.env.PATH, HOME: scratch },
  timeout: 120000,
  extraPrefsFirefox: {
    ...NO_BACKGROUND_NETWORK,
    "browser.download.folderList": 2,
    "browser.download.dir": downloads,
    "browser.download.alwaysOpenPanel": false,
    // Lets a test read the clipboard without a prompt.
    "dom.events.testing.asyncClipboard": true,
  },
});
const [page] = await browser.pages();
const faults = [];
page.on("pageerror", (error) => faults.push(String(error)));
page.on("console", (message) => ["error", "warn"].includes(message.type()) && faults.push(message.text()));

after(async () => {
  await browser.close();
  await daemon.stop();
  rmSync(scratch, { recursive: true });
});

const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
const cellsOf = (side) =>
  page.$$eval(`#${side} td`, (cells) => cells.map((cell) => cell.textContent).join(" "));

/** Does something that starts a call, and gives the call's error, or "". */
async function outcomeOf(action) {
  await page.$eval("#drawing", (drawing) => delete drawing.dataset.state);
  await action();
  await page.waitForSelector("#drawing:is([data-state=done], [data-state=failed])");
  return textOf("#error");
}

async function pressWithControl(key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

async function runWith(name, text) {
  const id = await page.$$eval(
    "#fields label",
    (labels, wanted) => labels.find((label) => label.textContent === wanted).htmlFor,
    name,
  );
  await page.focus(`#${id}`);
  await pressWithControl("a");
  await page.keyboard.type(text);
  return outcomeOf(() => pressWithControl("Enter"));
}

const openFile = (path) =>
  outcomeOf(async () => {
    const [chooser] = await Promise.all([page.waitForFileChooser(), page.click("#open")]);
    await chooser.accept([path]);
  });

async function eventually(what, look) {
  for (let tries = 0; tries < 300; tries++) {
    const found = look();
    if (found) return found;
    await sleep(100);
  }
  assert.fail(`no ${what} came`);
}

/** Firefox makes an empty file beside a .part, which then takes its place. */
function downloaded() {
  const name = readdirSync(downloads).find((each) => !each.endsWith(".part"));
  const bytes = name && readFileSync(join(downloads, name));
  return bytes?.length && bytes;
}

/** Each test starts from a new load of that op's example. */
function firefoxTest(name, op, use) {
  test(`in Firefox, ${name}`, async () => {
    await page.goto("about:blank");
    await page.goto(`${daemon.url}#${op}`);
    await page.waitForSelector("#drawing[data-state=done]");
    await use();
    assert.deepEqual(faults.splice(0), []);
  });
}

firefoxTest("an example is drawn, and an edit runs", "dilate", async () => {
  const { example } = await (await fetch(`${daemon.url}v1/ops/dilate`)).json();
  assert.equal(await cellsOf("results"), example.reply.y.data.flat(Infinity).join(" "));
  assert.equal(await runWith("x", "[[7,8]]"), "");
  assert.equal(await runWith("strides", "1,3"), "");
  assert.equal(await cellsOf("results"), "7 0 0 8");
});

firefoxTest("search leads to an op", "reorg", async () => {
  await page.keyboard.type("/topk");
  assert.equal(await outcomeOf(() => page.keyboard.press("Enter")), "");
  assert.equal(await textOf("#name"), "top_k");
});

firefoxTest("an error is shown", "top_k", async () => {
  assert.match(await runWith("k", "99"), /99/);
  assert.ok(await (await page.$("#error")).isIntersectingViewport());
});

firefoxTest("a file is opened and outlasts a reload, and its result is downloaded", "neg", async () => {
  const path = join(scratch, "mine.npy");
  writeFileSync(path, await daemon.post("identity?format=npy", "[[1,2],[3,4]]"));
  assert.equal(await openFile(path), "");
  assert.equal(await cellsOf("results"), "-1 -2 -3 -4");
  await page.reload();
  await page.waitForSelector("#drawing[data-state=done]");
  assert.equal(await cellsOf("results"), "-1 -2 -3 -4");
  await page.select("#format", "npy");
  await page.click("#download");
  assert.deepEqual(
    await eventually("download", downloaded),
    await daemon.post("neg?format=npy", readFileSync(path)),
  );
});

firefoxTest("a photo becomes a model's input", "imagenet_input", async () => {
  assert.equal(await openFile(PHOTO), "");
  assert.equal(await runWith("size", "256"), "");
  assert.equal(await runWith("crop", "224"), "");
  assert.match(await textOf("#results"), /float32 \[1, 3, 224, 224\]/);
  for (const side of ["inputs", "results"]) {
    const colours = await page.$eval(`#${side} canvas`, (canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(data.buffer)).size;
    });
    assert.ok(colours > 10, `${side} have ${colours} colours`);
  }
});

firefoxTest("a call is copied", "transpose", async () => {
  await page.click("#curl");
  await page.waitForFunction(() => document.querySelector("#export-status").textContent.includes("Copied"));
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, await textOf("#snippet"));
  assert.ok(copied.includes(`${daemon.url}v1/ops/transpose`), copied);
});

firefoxTest("the policy is in force, and the tests notice a violation", "reorg", async () => {
  await page.$eval("h1", (heading) => heading.setAttribute("style", "color: red"));
  assert.match(await eventually("violation", () => faults.pop()), /Content-Security-Policy/);
});
