// The form: it keeps the user's work, tells it from the example, and says what is wrong and what is under way.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { resultCells } from "./copies.js";
import { startDaemon } from "./harness.js";
import { fileOf, pageTest, scratch, withPage } from "./suite.js";

const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { top, height } = element.getBoundingClientRect();
    return height > 0 && top >= 0 && top + Math.min(height, 60) <= innerHeight;
  });

const markedFields = (page) =>
  page.$$eval("#fields [aria-invalid=true]", (controls) =>
    controls.map(({ labels }) => labels[0].textContent),
  );

/** Holds back the next request that matches. Gives the function that lets it go, once it has come. */
async function holdBack(page, pattern, provoke) {
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(pattern, (route) => hold(route), { times: 1 });
  await provoke();
  const route = await held;
  return () => route.continue();
}

pageTest(
  "typed text and files outlast another op, Back and a reload, until Reset",
  async (playground, page) => {
    const example = await resultCells(playground);
    await playground.openFiles({ "mine.npz": await fileOf("npz", '{"p":[[1]],"q":[[5,6]]}') });
    await page.getByLabel("Tensor for x").selectOption("q");
    await playground.field("strides").fill("1, 3");
    await playground.choose("concat");
    await playground.press("Add a tensor");
    await playground.run({ x2: "[[7],[8]]" });
    await page.goBack();
    await page.locator("h1", { hasText: "dilate" }).waitFor();
    for (const isReloaded of [false, true]) {
      if (isReloaded) await page.reload();
      assert.equal(await playground.settle(), "");
      assert.deepEqual(await resultCells(playground), ["5 0 0 6"]);
      assert.equal(await playground.field("strides").inputValue(), "1, 3");
    }
    await playground.press("Reset");
    await page.reload();
    await playground.settle();
    assert.deepEqual(await resultCells(playground), example);
    await playground.choose("concat");
    assert.deepEqual(await resultCells(playground), ["1 2 5 7 3 4 6 8"]);
  },
);

pageTest("a JSON request leaves the fields that it does not name", async (playground) => {
  await playground.run({ x: "[[5,6]]" });
  assert.equal(await playground.openFiles({ "s.json": '{"strides":[3,3]}' }), "");
  assert.deepEqual(await resultCells(playground), ["5 0 0 6"]);
});

pageTest("a slow file does not replace one opened after it", async (playground, page) => {
  const [slow, quick] = [await fileOf("npy", "[[1,1]]"), await fileOf("npy", "[[2,2]]")];
  const release = await holdBack(page, /identity/, () =>
    playground.offer({ "slow.npy": slow }, "File for x"),
  );
  assert.equal(await page.textContent("#progress"), "Reading…");
  await playground.offer({ "quick.npy": quick }, "File for x");
  // Time for the second file to overtake the first, if it could.
  await page.waitForTimeout(200);
  await release();
  await playground.settle();
  assert.deepEqual(await resultCells(playground), ["2 0 2"]);
});

pageTest(
  "the example never passes for the user's data",
  async (playground, page) => {
    assert.ok(await page.isHidden("#from-example"));
    await playground.openFiles({ "x.npy": await fileOf("npy", "[[5,6]]") });
    assert.equal(await page.innerText("#from-example"), "Still from the example: strides.");

    await playground.choose("gather");
    await playground.openFiles({ "a.npz": await fileOf("npz", '{"images":[70,80],"indices":[1]}') });
    assert.deepEqual(await resultCells(playground), ["80"]);

    await playground.choose("sub");
    await playground.offer({ "a.npy": await fileOf("npy", "[1]") });
    await page.getByText("Fill in b or drop a file on it").waitFor();
    assert.ok(await page.isHidden("#view"));

    await playground.choose("image_to_nchw");
    await playground.openFiles({ "a.png": await fileOf("png", "[[[0,0,0]]]") });
    for (const name of ["mean", "std"]) assert.equal(await playground.field(name).inputValue(), "");
    assert.ok(await page.isHidden("#from-example"));

    await playground.offer({ "a.pdf": "%PDF-" });
    await page.locator("#error", { hasText: "a.pdf" }).waitFor();
    assert.ok(await page.isDisabled("#download"));
    assert.ok(await page.isHidden("#view"));
    await playground.run({});
    assert.ok(await page.isEnabled("#download"));
  },
  { expectedStatuses: [415] },
);

pageTest(
  "an error speaks of what was typed, and marks its field",
  async (playground, page) => {
    for (const [name, text, expected] of [
      ["strides", "2 2", /^strides: a comma is missing before 2, at character 3\.$/],
      ["strides", '2], "dilation_value": [7', /\] closes nothing/],
      ["strides", "2, 2.5", /2\.5/],
      ["strides", "2, 2, 2", /3 entries/],
      ["strides", "", /missing argument/],
      ["x", "[[1, 2],\n [3, 4]", /\] is missing at the end/],
      ["x", "[[1, 2]\n [3, 4]]", /line 2, character 2/],
      ["x", "[[1, two]]", /found `two`/],
      ["x", "[[1, 2], [3]]", /\bx\b/],
    ]) {
      const error = await playground.run({ x: "[[1]]", strides: "2, 2", [name]: text });
      assert.match(error, expected);
      assert.doesNotMatch(error, /byte/);
      assert.deepEqual(await markedFields(page), [name], error);
    }
    await playground.openFiles({ "x.npy": await fileOf("npy", "[[5,6]]") });
    assert.deepEqual(await markedFields(page), []);
    assert.doesNotMatch(await playground.run({ strides: "2, two" }), /byte|multipart/);
    assert.deepEqual(await markedFields(page), ["strides"]);
    await playground.choose("reorg");
    assert.equal(await playground.run({ stride: "2 2" }), "stride: it takes only one number.");
  },
  { expectedStatuses: [400] },
);

pageTest(
  "on a phone, progress, results and a download's error all come into view",
  async (playground, page) => {
    await playground.choose("sparse_to_csr");
    assert.ok(!(await isInView(page, "#results")));
    let release = await holdBack(page, /sparse_to_csr/, () => playground.press("Run"));
    assert.equal(await page.textContent("#progress"), "Running…");
    await page.waitForFunction(() => getComputedStyle(document.querySelector("#progress p")).opacity === "1");
    assert.ok(
      await page
        .locator("#progress p")
        .evaluate((line) => line.getBoundingClientRect().bottom <= innerHeight),
    );
    await release();
    await playground.settle();
    assert.ok(await isInView(page, "#results"));

    await page.selectOption("#format", "mtx");
    release = await holdBack(page, /format=mtx/, () => playground.press("Download"));
    assert.equal(await page.textContent("#progress"), "Preparing sparse_to_csr-result.mtx…");
    await page.evaluate(() => scrollTo(0, 0));
    await release();
    await page.locator("#export-error", { hasText: "choose the format scipy" }).waitFor();
    assert.ok(await isInView(page, "#export-error"));
    assert.equal(await page.textContent("#progress"), "");
  },
  { viewport: { width: 360, height: 640 }, hasTouch: true, expectedStatuses: [406] },
);

test("a pipeline shows its signature, and its steps of each kind", async (context) => {
  const inner = { arguments: ["x"], steps: [{ op: "transpose", from: "x" }] };
  const outer = {
    arguments: [{ name: "rows", dtype: "float32", shape: ["n", null, 2], summary: "<b>Help</b>" }],
    steps: [
      { name: "turned", pipeline: "inner", from: "rows" },
      { model: "net", args: { input: "$turned" }, outputs: ["y"] },
    ],
  };
  for (const [name, definition] of Object.entries({ inner, outer }))
    writeFileSync(join(scratch, `${name}.json`), JSON.stringify(definition));
  // Nothing runs here, so the daemon never calls this model server.
  const standIn = await startDaemon();
  context.after(() => standIn.stop());
  const own = await startDaemon("--pipelines", scratch, "--upstream", standIn.url);
  context.after(() => own.stop());
  await withPage(`${own.url}#outer`, {}, async (_, page) => {
    await page.getByText("<b>Help</b>").waitFor();
    assert.equal(await page.textContent(".signature"), "float32 [n, any, 2]");
    assert.deepEqual(await page.locator("#steps li").allTextContents(), [
      "turned = inner (pipeline)transpose",
      "transpose",
      "net (model)",
    ]);
    await page.click("#steps li li a");
    await page.locator("h1", { hasText: /^transpose$/ }).waitFor();
    assert.ok(await page.isHidden("#steps"));
  });
});
