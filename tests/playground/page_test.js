// The keyboard, links, phones, themes and proxies.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { startDaemon } from "./harness.js";
import { daemon, pageTest, scratch, withPage } from "./suite.js";

pageTest("search, edit, run and read a result with the keyboard alone", async (playground, page) => {
  const { keyboard } = page;
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.$(`${selector}:focus`)); presses++) {
      assert.ok(presses < 20, `Tab never reaches ${selector}`);
      await keyboard.press("Tab");
    }
  };
  await keyboard.type("/no such thing");
  assert.equal(await page.textContent("#ops"), "Nothing matches.");
  await keyboard.press("Control+a");
  await keyboard.type("transpose");
  assert.deepEqual((await page.locator("#ops a").allTextContents()).slice(0, 2), [
    "transpose",
    "sparse_transpose",
  ]);
  for (const key of ["ArrowDown", "ArrowUp", "Enter"]) await keyboard.press(key);
  await page.locator("h1", { hasText: /^transpose$/ }).waitFor();
  await tabTo("textarea");
  await keyboard.press("Control+a");
  await keyboard.type("[[7,8],[9,10]]");
  assert.equal(await page.getAttribute("#drawing", "data-state"), "stale");
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await playground.settle();
  await tabTo("#results .grid");
  await keyboard.press("ArrowRight");
  assert.equal(await page.textContent("#results .readout"), "y[0, 1] = 9");
  await tabTo("#python");
  await page.goBack();
  await page.locator("h1", { hasText: "dilate" }).waitFor();
});

pageTest(
  "on a phone the list drops down, and nothing overflows",
  async (playground, page) => {
    const overflow = () => page.$eval("main", (main) => main.scrollWidth - innerWidth);
    assert.ok(await page.isHidden("#ops"));
    await page.tap("#search");
    await page.tap("#op-sparse_fill_empty_rows");
    await page.locator("h1", { hasText: "sparse_fill_empty_rows" }).waitFor();
    assert.ok(await page.isHidden("#ops"));
    await playground.settle();
    await playground.press("Copy as curl");
    assert.equal(await overflow(), 0);
    await playground.choose("dilate");
    for (const strides of ["2,30", "500,500"]) {
      await playground.run({ strides });
      assert.equal(await overflow(), 0, strides);
    }
  },
  { viewport: { width: 320, height: 640 }, hasTouch: true },
);

pageTest("it follows the system's theme", async (_, page) => {
  const redOf = (property) =>
    page.$eval("body", (body, name) => Number(/\d+/.exec(getComputedStyle(body)[name])), property);
  assert.ok((await redOf("backgroundColor")) - (await redOf("color")) > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await redOf("color")) - (await redOf("backgroundColor")) > 200);
});

pageTest("the policy is in force, and the tests notice a violation", async (playground, page) => {
  const logged = page.waitForEvent("console");
  await page.$eval("h1", (heading) => heading.setAttribute("style", "color: red"));
  await logged;
  assert.match(playground.faults.pop(), /Content Security Policy/);
});

test("it works behind a path prefix, and reports a proxy's error", async (context) => {
  const prefix = "/tools/tensord/";
  let isDown = false;
  const proxy = createServer((incoming, outgoing) => {
    if (isDown) return outgoing.writeHead(502).end("<h1>down</h1>");
    const { method, headers } = incoming;
    const forwarded = request(daemon.url + incoming.url.slice(prefix.length), { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  context.after(() => proxy.close());
  const url = `http://127.0.0.1:${proxy.address().port}${prefix}`;
  await withPage(`${url}#reorg`, { expectedStatuses: [502] }, async (playground, page) => {
    assert.equal(await playground.settle(), "");
    await playground.press("Copy as curl");
    assert.ok((await page.textContent("#snippet")).includes(`${url}v1/ops/reorg`));
    isDown = true;
    assert.match(await playground.run({}), /^502 Bad Gateway/);
  });
});

test("a pipeline with no example waits to be filled in", async (context) => {
  const definition = { arguments: ["x"], steps: [{ op: "transpose", args: { x: "$x" } }] };
  writeFileSync(join(scratch, "bare.json"), JSON.stringify(definition));
  const own = await startDaemon("--pipelines", scratch);
  context.after(() => own.stop());
  await withPage(own.url, {}, async (playground, page) => {
    await playground.settle();
    await page.click("#op-bare");
    await page.getByText("This pipeline has no example.").waitFor();
    assert.ok(await page.isHidden("#view"));
    assert.equal(await page.textContent("#error"), "");
    assert.equal(await playground.run({ x: "[[1,2]]" }), "");
    assert.deepEqual(await playground.figures("results"), { "y int64 [2, 1]": "1 2" });
    assert.ok(await page.isHidden("#invitation"));
  });
});

pageTest("a link to an unknown op says so", async (playground, page) => {
  assert.ok(await page.isHidden("#unknown"));
  await playground.choose("nosuch");
  assert.match(await page.innerText("#unknown"), /no op or pipeline named "nosuch"/);
  await playground.choose("reorg");
  assert.ok(await page.isHidden("#unknown"));
});

pageTest("no name in the list breaks across lines", async (_, page) => {
  const broken = await page.$$eval("#ops a", (entries) =>
    entries.flatMap(({ firstChild: name }) => {
      const range = document.createRange();
      range.selectNode(name);
      return range.getClientRects().length > 1 ? [name.textContent] : [];
    }),
  );
  assert.deepEqual(broken, []);
});
