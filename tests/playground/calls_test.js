// What a call sends: copies that do no harm, files of many tensors, photos, graphs and strings.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkCopies, download, permissions, resultCells, runCopied } from "./copies.js";
import { daemon, fileOf, pageTest, scratch } from "./suite.js";

const LANGUAGES = ["curl", "Python"];

pageTest(
  "a copied call cannot take two files of one name for each other",
  async (playground, page) => {
    await playground.choose("sub");
    const [first, second] = [await fileOf("npy", "[9]"), await fileOf("npy", "[2]")];
    await playground.run({ a: "0", b: "0" });
    await playground.openFiles({ "out.npy": first }, "File for a");
    await playground.openFiles({ "out.npy": second }, "File for b");
    assert.deepEqual(await resultCells(playground), ["7"]);
    for (const [folder, bytes] of Object.entries({ ".": first, run1: first, run2: second })) {
      mkdirSync(join(scratch, folder), { recursive: true });
      writeFileSync(join(scratch, folder, "out.npy"), bytes);
    }
    for (const language of LANGUAGES) {
      await assert.rejects(runCopied(playground, language));
      assert.match(await page.textContent("#snippet-advice"), /FOLDER_1 \(for a\) and FOLDER_2 \(for b\)/);
      const filledIn = (code) => code.replaceAll("FOLDER_", "run");
      assert.match(await runCopied(playground, language, undefined, filledIn), /data.: ?\[7\]/);
    }
  },
  { permissions },
);

pageTest(
  "a copied call overwrites no input, and a failed one shows its error and writes nothing",
  async (playground) => {
    const { name, bytes } = await download(playground, "safetensors");
    await playground.openFiles({ [name]: bytes });
    await checkCopies(playground, { [name]: bytes });
    assert.deepEqual(readFileSync(join(scratch, name)), bytes);

    await playground.run({ strides: "2, 2, 2" });
    const output = join(scratch, "dilate-result-2.safetensors");
    writeFileSync(output, "an earlier result");
    for (const language of LANGUAGES) {
      await assert.rejects(runCopied(playground, language), ({ stderr }) => stderr.includes("strides has 3"));
      assert.equal(readFileSync(output, "utf8"), "an earlier result");
      assert.ok(!existsSync(`${output}.part`));
    }
  },
  { permissions, expectedStatuses: [400] },
);

pageTest(
  "two tensors of one file go to two arguments, under their whole names",
  async (playground, page) => {
    const long = "model.layers.131.self_attention.query_key_value.weight";
    const files = { "w.safetensors": await fileOf("safetensors", `{"w1":[9],"w2":[2],"${long}":[4]}`) };
    await playground.choose("sub");
    await playground.openFiles(files);
    assert.deepEqual(await resultCells(playground), ["7"]);
    await playground.openFiles(files, "File for a");
    assert.equal(await playground.openFiles(files, "File for b"), "");
    await page.getByLabel("Tensor for b").selectOption(long);
    await playground.run({});
    assert.deepEqual(await resultCells(playground), ["5"]);
    await checkCopies(playground, files);
    const shown = page.locator(".chosen", { hasText: long });
    assert.ok(await shown.evaluate((each) => each.clientWidth > 0 && each.scrollWidth <= each.clientWidth));

    const other = { "v.npz": await fileOf("npz", '{"w1":[1],"w2":[1]}') };
    assert.match(await playground.openFiles(other, "File for b"), /w.safetensors and v.npz each hold .* w1/);
    await playground.openFiles({ "ab.npz": await fileOf("npz", '{"a":[5],"b":[3],"c":[0]}') });
    assert.deepEqual(await resultCells(playground), ["2"]);
    for (const [member, difference] of Object.entries({ a: "0", c: "5" })) {
      await page.getByLabel("Tensor for b").selectOption(member);
      await playground.run({});
      assert.deepEqual(await resultCells(playground), [difference]);
    }
  },
  { permissions },
);

pageTest("identity keeps 400 tensors, and those named like the query's keys", async (playground) => {
  const layers = Array.from({ length: 400 }, (_, i) => `model.layers.${i}.self_attention.query.weight`);
  const names = ["format", "results", ...layers];
  const bytes = await fileOf(
    "safetensors",
    JSON.stringify(Object.fromEntries(names.map((name, i) => [name, [i]]))),
  );
  await playground.choose("identity");
  assert.equal(await playground.openFiles({ "model.safetensors": bytes }), "");
  assert.deepEqual((await download(playground, "safetensors")).bytes, bytes);
});

pageTest(
  "photos go as files, several as a batch, and a result downloads as a picture",
  async (playground, page) => {
    const files = {
      "red.png": await fileOf("png", "[[[255,0,0],[255,0,0]]]"),
      "blue.jpg": await fileOf("jpeg", "[[[0,0,255]],[[0,0,255]],[[0,0,255]]]"),
    };
    await playground.choose("resize_image");
    await playground.openFiles({ "red.png": files["red.png"] });
    for (const [format, extension] of Object.entries({ png: "png", jpeg: "jpg" })) {
      const bytes = await daemon.post(`resize_image?size=1,2&format=${format}`, files["red.png"]);
      assert.deepEqual(await download(playground, format), {
        name: `resize_image-result.${extension}`,
        bytes,
      });
    }
    assert.equal(await playground.openFiles(files), "");
    assert.match(await page.textContent("#results"), /uint8 \[2, 1, 2, 3\]/);
    await checkCopies(playground, files);
    assert.match(await page.textContent("#snippet"), /open\("red.png"[^]*open\("blue.jpg"/);
  },
  { permissions },
);

/** A field of protobuf, of under 128 bytes. */
const field = (number, ...content) => {
  const bytes = content.flatMap((each) => (typeof each === "string" ? [...Buffer.from(each)] : each));
  return [(number << 3) | 2, bytes.length, ...bytes];
};

/** y = op(input.1, b=c), each float32 [n, 2]. */
function graphOf(op) {
  const type = field(2, field(1, [8, 1], field(2, field(1, field(2, "n")), field(1, [8, 2]))));
  const node = field(1, field(1, "input.1"), field(1, "b=c"), field(2, "y"), field(4, op));
  const inputs = ["input.1", "b=c"].map((name) => field(11, field(1, name), type));
  return [8, 8, ...field(7, node, ...inputs, field(12, field(1, "y"), type)), ...field(8, [16, 14])];
}

pageTest(
  "a dropped ONNX file gets a form, runs, and outlasts Back and a reload",
  async (playground, page) => {
    const files = { "-my $(graph).onnx": Buffer.from(graphOf("Sub")) };
    await playground.offer(files);
    await page.getByText("Fill in input.1 and b=c").waitFor();
    assert.deepEqual(await page.locator(".signature").allTextContents(), [
      "float32 [n, 2]",
      "float32 [n, 2]",
    ]);
    assert.equal(await playground.run({ "input.1": "[[5,7]]", "b=c": "[[1,2]]" }), "");
    assert.deepEqual(await resultCells(playground), ["4.0 5.0"]);
    await checkCopies(playground, files);
    const inputs = {
      "in.npz": await fileOf(
        "npz",
        '{"p":{"dtype":"float32","data":[[3,3]]},"q":{"dtype":"float32","data":[[1,2]]}}',
      ),
    };
    assert.equal(await playground.openFiles(inputs), "");
    await page.goBack();
    await page.locator("h1", { hasNotText: "onnx" }).waitFor();
    await page.goForward();
    await page.locator("h1", { hasText: "onnx" }).waitFor();
    await page.reload();
    assert.equal(await playground.settle(), "");
    assert.deepEqual(await resultCells(playground), ["2.0 1.0"]);

    assert.match(
      await playground.openFiles({ "conv.onnx": graphOf("Conv"), ...inputs }),
      /unsupported ops: Conv/,
    );
    await playground.offer({ "cut.onnx": graphOf("Sub").slice(0, 30) });
    await page.locator("#error", { hasText: "cut.onnx cannot be read" }).waitFor();
  },
  { permissions, expectedStatuses: [415] },
);

pageTest("strings go in and come out", async (playground, page) => {
  await playground.choose("top_classes");
  assert.equal(await playground.run({ logits: "0, 9", k: "1", labels: "cat, hot dog" }), "");
  assert.match(await page.textContent("#results"), /hot dog/);
  assert.deepEqual(JSON.parse((await download(playground, "json")).bytes).labels.data, ["hot dog"]);
});
