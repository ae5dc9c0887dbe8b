import assert from "node:assert/strict";
import { daemon, pageTest } from "./suite.js";

const cellColours = (page, side) =>
  page.$$eval(`#${side} td`, (cells) =>
    Object.fromEntries(cells.map((cell) => [cell.textContent, getComputedStyle(cell).backgroundColor])),
  );

pageTest(
  "every example shows its documented reply",
  async (playground, page) => {
    const { ops } = await (await fetch(`${daemon.url}v1/ops`)).json();
    assert.equal(await page.locator("#ops a").count(), ops.length);
    assert.ok(ops.some((op) => op.steps));
    for (const { name, example } of ops) {
      assert.equal(await playground.choose(name), "", name);
      const figures = await playground.figures("results");
      for (const [result, { dtype, shape, data }] of Object.entries(example.reply)) {
        const cells = figures[`${result} ${dtype} [${shape.join(", ")}]`];
        assert.deepEqual(JSON.parse(`[${cells.replaceAll(" ", ",")}]`), [data].flat(Infinity), name);
      }
    }
    assert.match(
      await page.textContent("#timings"),
      /^queue [\d.]+ msdecode .*compute .*encode .*round trip/,
    );
  },
  { expectedStatuses: [406] },
);

pageTest(
  "strings are shown as text, beside numbers that are drawn",
  async (playground, page) => {
    await playground.choose("sparse_sort");
    await page.locator("textarea").nth(1).fill('["a", "<b>", {"b64": "/w=="}]');
    await page.keyboard.press("Control+Enter");
    await playground.settle();
    assert.equal(await page.textContent("#error"), "");
    assert.deepEqual(await page.locator("#inputs dd").allTextContents(), ['"a"', '"<b>"', '{"b64":"/w=="}']);
    assert.deepEqual(await page.locator("#results dd").allTextContents(), ['"<b>"', '{"b64":"/w=="}', '"a"']);
    assert.deepEqual((await page.locator("#results td").allTextContents()).slice(0, 3), ["1", "2", "3"]);
  },
  { expectedStatuses: [406] },
);

pageTest("an element keeps its colour, and its equals are outlined", async (playground, page) => {
  await playground.choose("slice");
  const inputs = await cellColours(page, "inputs");
  assert.equal(new Set(Object.values(inputs)).size, 6);
  assert.deepEqual(await cellColours(page, "results"), {
    1: inputs[1],
    3: inputs[3],
    4: inputs[4],
    6: inputs[6],
  });
  await page.locator("#inputs td").nth(2).hover();
  assert.equal(await page.textContent("#inputs .readout"), "x[0, 2] = 3");
  assert.deepEqual(await page.locator("#results .equal").allTextContents(), ["3"]);
  await playground.choose("mul");
  const shared = await cellColours(page, "results");
  await page.getByLabel("One colour scale").uncheck();
  assert.notDeepEqual(await cellColours(page, "results"), shared);
});

pageTest("awkward values and shapes", async (playground) => {
  await playground.choose("identity");
  for (const [x, caption, cells] of [
    ["[NaN, Infinity, -Infinity, -0.0, 1e300]", "float64 [5]", "NaN ∞ -∞ -0.0 1e+300"],
    ["[9007199254740993, -9223372036854775808]", "int64 [2]", "9007199254740993 -9223372036854775808"],
    ["18446744073709551615", "uint64 []", "18446744073709551615"],
    ['{"dtype": "float16", "data": [0.1, 6e-8, -2]}', "float16 [3]", "0.1 6e-8 -2.0"],
    ['{"dtype": "bfloat16", "data": [3.14, NaN]}', "bfloat16 [2]", "3.14 NaN"],
    ['{"dtype": "float32", "data": 0.1}', "float32 []", "0.1"],
    ['{"shape": [0, 9007199254740993], "dtype": "int8", "data": []}', "int8 [0, 9007199254740993]", ""],
    ["true, false", "bool [2]", "true false"],
  ]) {
    assert.equal(await playground.run({ x }), "");
    assert.deepEqual(await playground.figures("inputs"), { [`x ${caption}`]: cells });
    assert.deepEqual(await playground.figures("results"), { [`x ${caption}`]: cells });
  }
});

pageTest("a heat map shows the plane that its sliders choose", async (playground, page) => {
  await playground.choose("sparse_to_dense");
  await playground.run({ indices: "[[0,0,1,2],[1,2,30,49]]", values: "[5,7]", shape: "2,3,40,50" });
  assert.deepEqual(await playground.picture("results"), { size: [40, 50], coloured: [[1, 2]] });
  await page.getByLabel("axis 0").press("End");
  assert.deepEqual((await playground.picture("results")).coloured, []);
  await page.getByLabel("axis 1").press("End");
  assert.deepEqual((await playground.picture("results")).coloured, [[30, 49]]);
  for (const key of [...Array(3).fill("ArrowDown"), ...Array(6).fill("ArrowRight")]) {
    await page.locator("#results .raster").press(`Shift+${key}`);
  }
  assert.equal(await page.textContent("#results .readout"), "y[1, 2, 30, 49] = 7");

  await playground.run({ indices: "[[1001,503,0]]", values: "[0.5]", shape: "1280,640,3" });
  assert.deepEqual(await playground.picture("results"), { size: [320, 160], coloured: [[250, 125]] });
  assert.equal(await page.getByLabel("axis 2").getAttribute("max"), "2");
});

pageTest("spy plots of coordinates and of CSR", async (playground, page) => {
  await playground.choose("sparse_to_csr");
  await playground.run({ indices: "[[3,0],[0,4],[3,2]]", values: "[1,0,3]", shape: "5,6" });
  const expected = {
    size: [5, 6],
    coloured: [
      [0, 4],
      [3, 0],
      [3, 2],
    ],
  };
  assert.deepEqual(await playground.picture("inputs"), expected);
  assert.deepEqual(await playground.picture("results"), expected);

  await playground.choose("sparse_validate");
  await playground.run({ indices: "[[1,1,2],[0,2,0],[0,0,-1]]", shape: "2,2,3" });
  assert.deepEqual(await playground.picture("inputs"), { size: [4, 3], coloured: [[3, 2]] });
  assert.match(await page.textContent("#inputs .spy-plot"), /3 entries, 2 outside the shape/);
  await playground.run({ indices: "[[2999999999,0]]", shape: "3000000000,3000000000" });
  assert.deepEqual((await playground.picture("inputs")).coloured, [[319, 0]]);
  await playground.run({ indices: "1,0,0,1", shape: "2,2" });
  assert.deepEqual((await playground.picture("inputs")).coloured, [
    [0, 1],
    [1, 0],
  ]);
  assert.equal(await playground.run({ indices: "[]", shape: "2,2" }), "");

  await playground.choose("sparse_from_dense");
  await playground.run({ x: JSON.stringify(Array(6).fill([1, 2, 3, 4, 5, 6])) });
  assert.ok(await page.isHidden("#results .heat-map"));
  await page.click("#results summary");
  assert.ok(await page.isVisible("#results .heat-map"));
});

pageTest("a heat map that would look flat gets a scale of its own", async (playground, page) => {
  await playground.choose("div");
  const a = String(Array.from({ length: 40 }, (_, i) => i + 1));
  await playground.run({ a, b: "2" });
  assert.equal(await page.locator("#results .legend").count(), 0);
  await playground.run({ b: "100" });
  assert.equal(await page.textContent("#results .legend"), "0.010.4");
});

pageTest(
  "an error replaces the result, and points at its field",
  async (playground, page) => {
    assert.match(await playground.run({ strides: "2,2,2" }), /^400 invalid_argument.*strides has 3 entries/);
    assert.deepEqual(await playground.figures("results"), {});
    assert.deepEqual(await playground.figures("inputs"), { "x int64 [2, 2]": "1 2 3 4" });
    assert.match(await playground.run({ strides: "2,2", x: "[[1,2],[3]]" }), /^400 malformed_body.*x\[1\]/);
    assert.equal(await playground.field("x").getAttribute("aria-invalid"), "true");
    assert.equal(await playground.run({ x: "[[1]]" }), "");
    assert.equal(await page.locator("[aria-invalid=true]").count(), 0);
  },
  { expectedStatuses: [400] },
);

pageTest("a result that is too large to draw says so", async (playground) => {
  assert.match(await playground.run({ strides: "6000,6000" }), /275 MiB .* more than the 256 MiB/);
});

pageTest("a mask has the colour of a single value", async (playground, page) => {
  await playground.choose("identity");
  await playground.run({ x: "1, 1" });
  const teal = (await cellColours(page, "inputs"))[1];
  for (const [x, value] of [
    ["0, 1", "1"],
    ["0, -3", "-3"],
    ["false, true", "true"],
  ]) {
    await playground.run({ x });
    assert.equal((await cellColours(page, "inputs"))[value], teal, x);
  }
  await playground.run({ x: "0, 255" });
  assert.deepEqual(await page.locator("#legend .chip").allTextContents(), ["255", "0"]);
  await playground.run({ x: "0, 1, 9" });
  assert.notEqual((await cellColours(page, "inputs"))[9], teal);
});

pageTest("a large result of argwhere is a spy plot over the shape of x", async (playground, page) => {
  await playground.choose("argwhere");
  assert.equal(await page.locator("#results .spy-plot").count(), 0);
  const x = Array.from({ length: 40 }, (_, row) =>
    Array.from({ length: 50 }, (_, i) => Number(i === row + 2)),
  );
  await playground.run({ x: JSON.stringify(x) });
  const coloured = x.map((_, row) => [row, row + 2]);
  assert.deepEqual(await playground.picture("results"), { size: [40, 50], coloured });
  assert.equal(await page.textContent("#results summary"), "indices");
});

pageTest(
  "a grid keeps the digits before the point, and marks what it leaves out",
  async (playground, page) => {
    await playground.choose("top_k");
    await playground.run({
      x: "[10452.75,10449.5,10460.25,9999.99,10401.1,10475.8,10455.55,10498.2]",
      k: "8",
    });
    const cells = async () => Object.values(await playground.figures("results"))[0];
    assert.equal(await cells(), "10498.2 10475.8 10460.25 10455.55 10452.75 10449.5 10401.1 9999.99");
    assert.doesNotMatch(await page.textContent("#results"), /left out/);
    await playground.run({ x: "[9999.99999, 0.5, 0.0123456789012345, -1.23456e-9]", k: "4" });
    assert.equal(await cells(), "9999.9… 0.5 0.0123… -1.23…e-9");
    assert.match(await page.textContent("#results"), /… marks digits left out/);
    await page.locator("#results").getByRole("button", { name: "Text" }).first().click();
    assert.equal(await page.textContent("#results dd"), "9999.99999, 0.5, 0.0123456789012345, -1.23456e-9");
  },
);

pageTest("a long result is read as text, a page at a time", async (playground, page) => {
  await playground.choose("range");
  await playground.run({ start: "0", limit: "2503", delta: "1" });
  await page.locator("#results").getByRole("button", { name: "Text" }).click();
  const lines = () => page.locator("#results .lines > *").allTextContents();
  assert.deepEqual((await lines()).slice(0, 2), ["[0]", "0, 1, 2, 3, 4, 5, 6, 7, 8, 9"]);
  await playground.press("Next");
  assert.equal((await lines())[0], "[1000]");
  await page.getByLabel("Page", { exact: true }).fill("99");
  await page.keyboard.press("Enter");
  assert.deepEqual((await lines()).slice(-2), ["[2500]", "2500, 2501, 2502"]);
  await playground.run({ limit: "2" });
  assert.deepEqual(await lines(), ["[0]", "0, 1"]);
});

pageTest("every one of many results can be reached", async (playground, page) => {
  await playground.choose("split");
  await playground.run({ x: String([...Array(40).keys()]), split: String(Array(40).fill(1)) });
  await playground.press("and 8 more");
  assert.equal(await page.locator("#results td").last().textContent(), "39");
});

pageTest("argwhere links each coordinate with its cell", async (playground, page) => {
  await playground.choose("argwhere");
  await playground.run({ x: "[[0,7,0],[7,0,9]]" });
  const linked = (side) => page.locator(`#${side} .equal`).allTextContents();
  await page.locator("#inputs td").nth(3).hover();
  assert.deepEqual([await linked("inputs"), await linked("results")], [["7"], ["1", "0"]]);
  await page.locator("#results td").nth(5).hover();
  assert.deepEqual([await linked("inputs"), await linked("results")], [["9"], ["1", "2"]]);
  assert.equal(await page.textContent("#results .readout"), "indices[2, 1] = 2, for x[1, 2] = 9");
  assert.equal((await cellColours(page, "results"))[2], (await cellColours(page, "inputs"))[9]);
  await page.locator("#inputs td").first().hover();
  assert.deepEqual(await linked("results"), []);
});

pageTest("the example of reorg has planes of several rows and columns", async (playground, page) => {
  await playground.choose("reorg");
  const plane = page.locator("#results table").first();
  assert.deepEqual(await plane.locator("tr").allInnerTexts(), ["0\t2", "4\t6"]);
});

pageTest("settings, positions and class numbers stay off the value scale", async (playground, page) => {
  for (const [op, texts, legend] of [
    ["one_hot", { indices: "0, 1", depth: "30", values: "2, 3" }, "23"],
    ["argmax", { x: "[[0.25, 0.5, 0.75]]", axis: "1" }, "0.250.75"],
    ["top_classes", { logits: "[-1, -1, -1, -1]", k: "4" }, "-10.25"],
    ["dequantize_linear", { x: '{"dtype":"int8","data":[2,4]}', x_scale: "1.5", x_zero_point: "" }, "26.0"],
  ]) {
    await playground.choose(op);
    assert.equal(await playground.run(texts), "", op);
    assert.equal(await page.textContent("#legend"), legend, op);
  }
});

pageTest("one_hot has no sparse input", async (playground, page) => {
  await playground.choose("one_hot");
  assert.equal(await playground.run({ indices: "[[0,1],[2,0]]", values: "0, 5" }), "");
  assert.equal(await page.locator(".spy-plot").count(), 0);
  await playground.choose("sparse_sort");
  assert.equal(await page.locator(".spy-plot").count(), 2);
});
