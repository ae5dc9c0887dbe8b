// A daemon, a browser, and the page as a user works it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const ROOT = new URL("../..", import.meta.url).pathname;
const PATIENCE_MS = 30000;
/** The browser resolves it by itself. It does not trust it as it does localhost. */
export const LOOPBACK_NAME = "tensord.test";

export async function startDaemon(...flags) {
  const program = process.env.TENSORD ?? join(ROOT, "build/tensord");
  const pipelines = flags.includes("--pipelines") ? [] : ["--pipelines", join(ROOT, "config/pipelines")];
  const all = ["--port", "0", ...pipelines, ...flags];
  const child = spawn(program, all, { env: {}, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  process.on("exit", () => child.kill());
  const url = await new Promise((resolve, reject) => {
    let log = "";
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      const found = /listening on (http[^ "]*)/.exec(line);
      if (found) resolve(`${found[1]}/`);
    });
    exited.then(() => reject(new Error(`the daemon did not start:\n${log}`)), reject);
  });
  return {
    url,
    async post(path, body, headers) {
      const reply = await fetch(`${url}v1/ops/${path}`, { method: "POST", body, headers });
      const bytes = Buffer.from(await reply.arrayBuffer());
      assert.ok(reply.ok, String(bytes));
      return bytes;
    },
    async stop() {
      child.kill();
      assert.deepEqual(await exited, [0, null]);
    },
  };
}

/** The program that the variable names, or else the one on PATH. */
export function browserPath(program, variable) {
  const path =
    process.env[variable] ??
    process.env.PATH.split(":")
      .map((folder) => join(folder, program))
      .find(existsSync);
  assert.ok(path, `no ${program} is on PATH; install it, or set ${variable} to a browser's path`);
  return path;
}

export function startBrowser() {
  const executablePath = browserPath("chromium", "CHROMIUM");
  const naming = [`--host-resolver-rules=MAP ${LOOPBACK_NAME} 127.0.0.1`, "--no-proxy-server"];
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...naming] });
}

export class Playground {
  /** Console errors, which include violations of the security policy; exceptions; and requests that leave the page's URL. */
  faults = [];
  /** The statuses that a test provokes. Chromium logs each as an error. */
  expectedStatuses = [];

  static async open(browser, url, { expectedStatuses = [], ...options } = {}) {
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const playground = new Playground(await context.newPage(), url.split("#")[0]);
    playground.expectedStatuses = expectedStatuses;
    await playground.page.goto(url);
    return playground;
  }

  constructor(page, base) {
    this.page = page;
    page.on("pageerror", (error) => this.faults.push(String(error)));
    page.on("request", (request) => {
      if (!request.url().startsWith(base)) this.faults.push(`a request for ${request.url()}`);
    });
    page.on("console", (message) => {
      const isExpected = this.expectedStatuses.some((status) =>
        message.text().includes(`a status of ${status}`),
      );
      if (["error", "warning"].includes(message.type()) && !isExpected) this.faults.push(message.text());
    });
  }

  /** Waits for the call under way, and gives its error, or "". */
  async settle() {
    await this.page.waitForFunction(() =>
      /done|failed/.test(document.querySelector("#drawing").dataset.state),
    );
    return this.page.textContent("#error");
  }

  async choose(op) {
    await this.page.evaluate((name) => {
      if (location.hash === `#${name}`) return document.querySelector("#reset").click();
      location.hash = name;
      return new Promise((resolve) => addEventListener("hashchange", () => resolve(), { once: true }));
    }, op);
    return this.settle();
  }

  field(name) {
    return this.page.locator("#fields").getByLabel(name, { exact: true });
  }

  async run(texts) {
    for (const [name, text] of Object.entries(texts)) await this.field(name).fill(text);
    await this.page.keyboard.press("Control+Enter");
    return this.settle();
  }

  /** Gives files, as {name: bytes}, to the button with that name. */
  async offer(files, button = "Open files…") {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.press(button)]);
    const payloads = Object.entries(files).map(([name, bytes]) => ({
      name,
      mimeType: "application/octet-stream",
      buffer: Buffer.from(bytes),
    }));
    await chooser.setFiles(payloads);
  }

  async openFiles(files, button) {
    await this.offer(files, button);
    return this.settle();
  }

  press(button) {
    return this.page.getByRole("button", { name: button, exact: true }).click();
  }

  /** The cells' texts, by the caption of each figure in "inputs" or "results". */
  figures(side) {
    return this.page.$$eval(`#${side} figure`, (figures) =>
      Object.fromEntries(
        figures.map((figure) => [
          figure.firstChild.textContent,
          [...figure.querySelectorAll("td")].map((cell) => cell.textContent).join(" "),
        ]),
      ),
    );
  }

  /** The first canvas of that side, with the positions of its coloured pixels. */
  picture(side) {
    return this.page.$eval(`#${side} canvas`, (canvas) => {
      // Chromium warns when the page's own canvas is read twice.
      const { width, height } = canvas;
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(0, 0, width, height);
      const coloured = [];
      for (let i = 0; i < width * height; i++) {
        if (data[4 * i + 3]) coloured.push([Math.floor(i / width), i % width]);
      }
      return { size: [height, width], coloured };
    });
  }
}
