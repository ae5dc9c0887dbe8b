// Photos, models' inputs, masks and boxes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { readSafetensors } from "../../server/playground/tensor.js";
import { daemon, fileOf, pageTest } from "./suite.js";

const [HEIGHT, WIDTH] = [60, 80];
const [RED, BLUE] = [
  [255, 0, 0],
  [0, 0, 255],
];
const matrixOf = (valueAt) =>
  Array.from({ length: HEIGHT }, (_, row) =>
    Array.from({ length: WIDTH }, (_, column) => valueAt(row, column)),
  );
const pngOf = (valueAt) => fileOf("png", JSON.stringify({ dtype: "uint8", data: matrixOf(valueAt) }));
/** Red on the left, and blue on the right. */
const photo = { "flag.png": await pngOf((_, column) => (column < WIDTH / 2 ? RED : BLUE)) };

/** Downloads the first picture of that side, and has the daemon read it. */
async function download(page, side) {
  const button = page.locator(`#${side}`).getByRole("button", { name: "Download as PNG" }).first();
  const [file] = await Promise.all([page.waitForEvent("download"), button.click()]);
  const reply = await daemon.post(
    "decode_image?mode=rgb&format=safetensors",
    readFileSync(await file.path()),
  );
  const [{ shape, data }] = readSafetensors(new Uint8Array(reply).buffer);
  const at = (row, column) => [...data.slice(3 * (row * shape[1] + column)).slice(0, 3)];
  return { size: shape.slice(0, 2), at };
}

const view = (page, side, name) =>
  page.locator(`#${side}`).getByRole("button", { name, exact: true }).first();

pageTest("a photo and a model's input are pictures", async (playground, page) => {
  await playground.choose("image_to_nchw");
  await playground.openFiles(photo);
  assert.equal(await playground.run({ mean: "0.5", std: "0.25" }), "");
  for (const side of ["inputs", "results"]) {
    const { size, at } = await download(page, side);
    assert.deepEqual([size, at(0, 0), at(59, 79)], [[HEIGHT, WIDTH], RED, BLUE], side);
  }
  assert.match(await page.textContent("#results"), /-2.0 as black and 2.0 as white/);
  await page.locator("#results .picture").press("ArrowRight");
  assert.equal(await page.textContent("#results .readout"), "y[0, :, 0, 1] = 2.0, -2.0, -2.0");
  await view(page, "results", "Heat map").click();
  assert.equal(await page.getByLabel("axis 1").getAttribute("max"), "2");
});

pageTest("a grey photo stays a picture, and a slider chooses within a batch", async (playground, page) => {
  await playground.choose("transpose");
  await playground.field("perm").fill("1,0,2");
  assert.equal(await playground.openFiles({ "grey.png": await pngOf((row) => row) }), "");
  const { size, at } = await download(page, "results");
  assert.deepEqual(
    [size, at(0, 7)],
    [
      [WIDTH, HEIGHT],
      [7, 7, 7],
    ],
  );

  await playground.choose("identity");
  const data = [RED, BLUE].map((colour) => matrixOf(() => colour));
  await playground.openFiles({ "x.npy": await fileOf("npy", JSON.stringify({ dtype: "uint8", data })) });
  await page.locator("#results").getByLabel("axis 0").press("End");
  assert.deepEqual((await download(page, "results")).at(0, 0), BLUE);
});

pageTest("a mask has a colour for each class, over a photo of its size", async (playground, page) => {
  const logits = "[[[[9,0,0]],[[0,9,0]],[[0,0,9]]]]";
  await playground.choose("segmentation_mask");
  await playground.run({ logits, size: "60,80" });
  assert.deepEqual(await page.locator("#results .chip").allTextContents(), ["0", "1", "2"]);
  const alone = await download(page, "results");
  assert.equal(new Set([0, 45, 79].map((column) => String(alone.at(0, column)))).size, 3);

  await playground.choose("yolo_input");
  await playground.openFiles(photo);
  await playground.choose("segmentation_mask");
  await playground.run({ logits, size: "60,80" });
  const over = await download(page, "results");
  assert.deepEqual(over.at(0, 0), RED);
  for (const colour of [BLUE, alone.at(0, 79)]) assert.notDeepEqual(over.at(0, 79), colour);
  await playground.run({ size: "60,81" });
  assert.equal(await view(page, "results", "On photo").count(), 0);
});

pageTest("boxes are drawn over the last photo, if the call has its size", async (playground, page) => {
  await playground.choose("yolo_input");
  await playground.openFiles(photo);
  await playground.choose("yolo_boxes");
  assert.match(await page.textContent("#results"), /over flag.png, image_size must be 60, 80/);
  await playground.run({ output: "[[[320],[320],[320],[160],[0.1],[0.9]]]", image_size: "60,80" });
  const figures = await playground.figures("results");
  assert.equal(figures["boxes float32 [1, 4]"], "20.0 20.0 60.0 40.0");
  assert.ok("1 box over flag.png" in figures);
  const { at } = await download(page, "results");
  assert.deepEqual([at(30, 17), at(30, 23), at(43, 50)], [RED, RED, BLUE]);
  const edge = at(30, 20);
  assert.notDeepEqual(edge, RED);
  assert.deepEqual([at(30, 60), at(40, 50)], [edge, edge]);
  await playground.run({ confidence: "0.95" });
  assert.ok("0 boxes over flag.png" in (await playground.figures("results")));
});

pageTest("a box may be given by its centre and its sizes", async (playground, page) => {
  await playground.choose("yolo_input");
  await playground.openFiles(photo);
  await playground.choose("batched_nms");
  await playground.field("center_point_box").selectOption("true");
  assert.equal(await playground.run({ x: "[[20,30,20,20]]", scores: "[0.5]", classes: "[1]" }), "");
  const { at } = await download(page, "results");
  assert.deepEqual(at(25, 20), RED);
  assert.notDeepEqual(at(35, 10), RED);
});
