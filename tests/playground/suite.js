// One daemon and one browser for a test file, and a fresh page for each test.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Playground, startBrowser, startDaemon } from "./harness.js";

export const scratch = mkdtempSync(join(tmpdir(), "playground-"));
export const daemon = await startDaemon();
const browser = await startBrowser();

after(async () => {
  await browser.close();
  await daemon.stop();
  rmSync(scratch, { recursive: true });
});

/** Gives `use` a new page, which must then have no faults. */
export async function withPage(url, options, use) {
  const playground = await Playground.open(browser, url, options);
  try {
    await use(playground, playground.page);
    assert.deepEqual(playground.faults, []);
  } finally {
    await playground.page.context().close();
  }
}

export function pageTest(name, use, options = {}) {
  test(name, () =>
    withPage(daemon.url, options, async (playground, page) => {
      await playground.settle();
      await use(playground, page);
    }),
  );
}

/** A file in that format, holding this JSON request's tensors. */
export const fileOf = (format, json) => daemon.post(`identity?format=${format}`, json);
