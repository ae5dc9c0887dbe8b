// Usage: node picture.js FILE.png
// Takes the README's picture.
import { Playground, startBrowser, startDaemon } from "./harness.js";

const daemon = await startDaemon();
const browser = await startBrowser();
const playground = await Playground.open(browser, `${daemon.url}#dilate`, {
  viewport: { width: 1300, height: 704 },
});
await playground.settle();
await playground.run({ x: "[[1, 2, 3, 4],\n [5, 6, 7, 8],\n [9, 10, 11, 12]]", strides: "[2, 3]" });
await playground.page.locator("#inputs td").nth(6).hover();
await playground.page.screenshot({ path: process.argv[2], animations: "disabled", caret: "hide" });
await browser.close();
await daemon.stop();
