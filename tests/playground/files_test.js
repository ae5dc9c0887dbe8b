// Files in, and downloads and copied calls out.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { checkCopies, download, permissions, resultCells, runCopied } from "./copies.js";
import { startDaemon } from "./harness.js";
import { daemon, fileOf, pageTest, scratch, withPage } from "./suite.js";

const SPARSE = '{"indices":[[1,0],[0,1]],"values":[3,5],"shape":[2,2]}';

pageTest("a file in each format runs with the typed attributes", async (playground) => {
  const files = { "a.gz": gzipSync(await fileOf("npy", "[[5,6]]")) };
  for (const format of ["json", "npy", "npz", "safetensors", "mtx"])
    files[`a.${format}`] = await fileOf(format, '{"k":[[5,6]]}');
  for (const [name, bytes] of Object.entries(files)) {
    assert.equal(await playground.openFiles({ [name]: bytes }), "", name);
    assert.deepEqual(await playground.figures("inputs"), { "x int64 [1, 2]": "5 6" }, name);
    assert.deepEqual(await resultCells(playground), ["5 0 6"], name);
  }
  await playground.press("Remove the file from x");
  await playground.run({});
  assert.deepEqual(await resultCells(playground), ["1 0 2 0 0 0 3 0 4"]);
  await playground.choose("cast");
  await playground.openFiles({ "request.json": '{"x":[9007199254740993],"to":"uint64"}' });
  assert.deepEqual(await playground.figures("results"), { "y uint64 [1]": "9007199254740993" });
});

pageTest(
  "a file dropped on a field fills it, and one dropped elsewhere finds its place",
  async (playground, page) => {
    await playground.choose("sub");
    await playground.run({ a: "1, 2, 3, 4", b: "0" });
    for (const [target, text, expected] of [
      [playground.field("b"), "1", "0 1 2 3"],
      [page.locator("h1"), "[10]", "9"],
    ]) {
      const dataTransfer = await page.evaluateHandle((content) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([content], "dropped"));
        return transfer;
      }, text);
      await target.dispatchEvent("drop", { dataTransfer });
      await playground.settle();
      assert.deepEqual(await resultCells(playground), [expected]);
    }
  },
);

pageTest(
  "several files, whose names a shell and curl would misread",
  async (playground) => {
    await playground.choose("sparse_matmul");
    const files = {
      [`it's "a", $(b);c\\é.npz`]: await fileOf("scipy", SPARSE.replace("3,5", "3.0,5.0")),
      "-": await fileOf("npy", "[1.0,10.0]"),
    };
    assert.equal(await playground.openFiles(files), "");
    assert.deepEqual(await resultCells(playground), ["50.0 3.0"]);
    await checkCopies(playground, files);

    await playground.press("Remove the file from shape");
    await playground.run({ shape: "3, 2" });
    assert.deepEqual(await resultCells(playground), ["50.0 3.0 0.0"]);
    await playground.openFiles({ "v.json": "[1,2]" }, "File for values");
    assert.deepEqual(await resultCells(playground), ["20.0 1.0 0.0"]);
    await checkCopies(playground, { "v.json": "[1,2]" });

    await playground.choose("sparse_sort");
    await playground.openFiles({ "a.mtx": await fileOf("mtx", SPARSE) });
    await playground.press("Remove the file from values");
    assert.equal(await playground.run({ values: "" }), "");
    assert.ok(
      !Object.keys(await playground.figures("results")).some((caption) => caption.startsWith("values")),
    );

    await playground.choose("concat");
    await playground.openFiles({ p: "[[1]]", q: await fileOf("npz", '{"m":[[2]],"n":[[3]]}') });
    await playground.press("Add a tensor");
    await playground.run({ x3: "[[4]]" });
    assert.deepEqual(await resultCells(playground), ["1 2 3 4"]);
  },
  { permissions },
);

pageTest(
  "names and errors stay text, and a file's tensors can be chosen among",
  async (playground, page) => {
    const name = `<img src=x> '"&+`;
    const files = {
      "<b>.safetensors": await fileOf("safetensors", JSON.stringify({ first: [[1]], [name]: [[7, 8]] })),
    };
    await playground.openFiles(files);
    await page.getByLabel("Tensor for x").selectOption(name);
    await playground.run({});
    assert.deepEqual(await resultCells(playground), ["7 0 8"]);
    await checkCopies(playground, files);
    await playground.choose("identity");
    assert.equal(await playground.openFiles(files), "");
    assert.deepEqual(await playground.figures("results"), {
      "first int64 [1, 1]": "1",
      [`${name} int64 [1, 2]`]: "7 8",
    });
    assert.equal(await page.locator("main img").count(), 0);

    await playground.choose("dilate");
    await playground.press("Reset");
    const error = await playground.run({ x: '{"dtype": "<img>\'\\\\$HOME é", "data": 1}' });
    assert.ok(error.includes("<img>'\\$HOME é"), error);
    assert.equal(await page.locator("main img").count(), 0);
    await page.selectOption("#format", "json");
    for (const [language, stream] of [
      ["curl", "stdout"],
      ["Python", "stderr"],
    ]) {
      await assert.rejects(runCopied(playground, language), (failure) =>
        JSON.parse(failure[stream]).error.includes("<img>'\\$HOME é"),
      );
    }
  },
  { permissions, expectedStatuses: [400, 415] },
);

pageTest(
  "raw bytes are described in a dialog",
  async (playground, page) => {
    const files = { "x.bin": new Uint8Array([1, 0, 0, 1]) };
    await playground.offer(files);
    await playground.press("Cancel");
    await page.locator("#error", { hasText: "x.bin: " }).waitFor();
    await playground.offer(files);
    await page.selectOption("#raw-dtype", "int16");
    await page.fill("#raw-shape", "1, 2");
    await playground.press("Read");
    assert.equal(await playground.settle(), "");
    assert.deepEqual(await resultCells(playground), ["1 0 256"]);
    await checkCopies(playground, files);
  },
  { permissions, expectedStatuses: [400, 415] },
);

pageTest("a sparse file does not pass for a dense tensor", async (playground, page) => {
  const files = { "a.mtx": await fileOf("mtx", SPARSE), "a.npz": await fileOf("scipy", SPARSE) };
  for (const [op, name, button] of [
    ["transpose", "a.mtx"],
    ["argwhere", "a.npz", "File for x"],
    ["sparse_from_dense", "a.npz"],
    ["reshape", "a.mtx"],
    ["gather", "a.mtx"],
    ["concat", "a.mtx"],
    ["sparse_matmul", "a.mtx", "File for b"],
  ]) {
    await playground.choose(op);
    await playground.offer({ [name]: files[name] }, button);
    await page.locator("#error", { hasText: `${name} is a sparse tensor` }).waitFor();
    assert.match(await page.textContent("#error"), new RegExp(`${op} does not take.*sparse_to_dense`));
    assert.equal(await page.getAttribute("#drawing", "data-state"), "stale");
    assert.equal(await page.locator(".file:visible").count(), 0, op);
  }
  for (const op of ["identity", "sparse_to_dense"]) {
    await playground.choose(op);
    assert.equal(await playground.openFiles({ "a.mtx": files["a.mtx"] }), "", op);
  }
  assert.deepEqual(await resultCells(playground), ["0 5 3 0"]);
});

pageTest(
  "a file in a known format shows its error, and is raw bytes only on request",
  async (playground, page) => {
    const changed = async (format, from, to) =>
      Buffer.from((await fileOf(format, "[[5,6]]")).toString("latin1").replace(from, to), "latin1");
    for (const [name, bytes, cause] of [
      ["a.mtx", await changed("mtx", "6", "six"), /six/],
      ["a.npy", await changed("npy", "<i8", "<c8"), /c8/],
      ["a.safetensors", await changed("safetensors", "I64", "F8_"), /F8_/],
      ["a.csv", "a,b\n1,2\n", /not as CSV/],
      ["a.pdf", [37, 80, 68, 70, 45], /PDF document/],
    ]) {
      await playground.offer({ [name]: bytes });
      await page.locator("#error", { hasText: `${name}: ` }).waitFor();
      assert.match(await page.textContent("#error"), cause);
      assert.ok(await page.isHidden("#raw-dialog"), name);
    }
    await playground.press("Read as raw bytes…");
    await page.selectOption("#raw-dtype", "uint8");
    await page.fill("#raw-shape", "1, 3");
    await playground.press("Read");
    await page.locator("#raw-problem", { hasNotText: "PDF document" }).waitFor();
    await page.fill("#raw-shape", "1, 5");
    await playground.press("Read");
    assert.equal(await playground.settle(), "");
    assert.deepEqual(await playground.figures("inputs"), { "x uint8 [1, 5]": "37 80 68 70 45" });
  },
  { expectedStatuses: [400, 415] },
);

pageTest(
  "a download in each format is the daemon's reply",
  async (playground, page) => {
    await playground.choose("sparse_sort");
    await playground.run({ indices: "[[1,0],[0,1]]", values: "3,5", shape: "2,2" });
    for (const format of ["json", "npz", "safetensors", "scipy", "mtx"]) {
      assert.deepEqual(
        (await download(playground, format)).bytes,
        await daemon.post(`sparse_sort?format=${format}`, SPARSE),
      );
    }
    await page.selectOption("#format", "npy");
    await playground.press("Download");
    await page.locator("#export-error", { hasText: "406 not_acceptable" }).waitFor();
    await page.selectOption("#which", "values");
    for (const format of ["npy", "raw"]) {
      assert.deepEqual((await download(playground, format)).bytes, await fileOf(format, "[5,3]"));
    }
    await page.selectOption("#format", "json");
    assert.equal(
      await runCopied(playground, "curl"),
      '{"values":{"dtype":"int64","shape":[2],"data":[5,3]}}\n',
    );
    assert.equal(
      await runCopied(playground, "Python"),
      "{'values': {'dtype': 'int64', 'shape': [2], 'data': [5, 3]}}\n",
    );
  },
  { permissions, expectedStatuses: [406] },
);

test("it asks for a token until one is accepted, and copies calls without it", async (context) => {
  const token = "open-sesame";
  writeFileSync(join(scratch, "tokens"), `${token}\n`);
  const guarded = await startDaemon("--token-file", join(scratch, "tokens"));
  context.after(() => guarded.stop());
  await withPage(guarded.url, { permissions, expectedStatuses: [401] }, async (playground, page) => {
    await playground.press("Cancel");
    await playground.press("Try again");
    await page.fill("#token", "wrong");
    await page.keyboard.press("Enter");
    await page.getByText("That token was not accepted.").waitFor();
    await page.keyboard.type(token);
    await page.keyboard.press("Enter");
    assert.equal(await playground.settle(), "");
    await checkCopies(playground, {}, token);
    assert.match(await page.textContent("#snippet-advice"), /variable TOKEN/);
    for (const language of ["curl", "Python"])
      await assert.rejects(runCopied(playground, language), ({ stderr }) => stderr.includes("set TOKEN"));
  });
});
