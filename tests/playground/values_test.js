// The modules that need no browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { itemsOf, layOut, memberOf, membersOf } from "../../server/playground/json-text.js";
import { RAMP, Scale } from "../../server/playground/scale.js";
import { readSafetensors } from "../../server/playground/tensor.js";
import { cutText, valueText } from "../../server/playground/value-text.js";
import { startDaemon } from "./harness.js";

const daemon = await startDaemon();
after(() => daemon.stop());

const everyHalf = Uint16Array.from({ length: 65536 }, (_, i) => i);
const spreadFloats = Uint32Array.from({ length: 20000 }, (_, i) => Math.imul(i, 2654435761));

for (const [dtype, bits] of Object.entries({
  float16: everyHalf,
  bfloat16: everyHalf,
  float32: spreadFloats,
})) {
  test(`the text of a ${dtype} reads back to the same value`, async () => {
    const read = async (...request) =>
      readSafetensors(new Uint8Array(await daemon.post("identity?format=safetensors", ...request)).buffer)[0];
    const { data } = await read(bits, { "Tensor-Dtype": dtype, "Tensor-Shape": String(bits.length) });
    const texts = Array.from(data, (value) => valueText(value, dtype).replace("∞", "Infinity"));
    const json = await daemon.post("identity?format=json", `{"dtype":"${dtype}","data":[${texts}]}`);
    const original = await daemon.post("identity?format=json", bits, {
      "Tensor-Dtype": dtype,
      "Tensor-Shape": String(bits.length),
    });
    assert.ok(json.equals(original));
  });
}

test("JSON is split and laid out with its numbers untouched", () => {
  const text = '{"b":[9007199254740993,1.0],"2":"],\\":{","a":{"x":[]}}';
  assert.deepEqual([...membersOf(text).keys()], ["b", "2", "a"]);
  assert.equal(memberOf(text, "2"), '"],\\":{"');
  assert.deepEqual(itemsOf(memberOf(text, "b")), ["9007199254740993", "1.0"]);
  assert.equal(layOut("[[1.0,NaN],[]]"), "[[1.0, NaN],\n []]");
});

test("a scale spans the widest floats, and tells neighbouring int64 apart", () => {
  for (const data of [
    [-Number.MAX_VALUE, Number.MAX_VALUE],
    [2n ** 62n, 2n ** 62n + 1n],
    [5e-324, 1e-323],
    [1, 2n],
  ]) {
    const scale = new Scale([{ data }]);
    assert.deepEqual(
      data.map((value) => scale.colourOf(value)),
      [RAMP[0], RAMP[255]],
      String(data),
    );
  }
});

test("the digits before the point are the value's own", () => {
  assert.equal(valueText(65504, "float16"), "65504.0");
  assert.equal(valueText(10432, "bfloat16"), "10432.0");
  assert.equal(valueText(123456792, "float32"), "123456792.0");
  for (const [text, cut] of [
    ["-99999.9999", "-99999.9…"],
    ["0.99999", "0.999…"],
    ["-0.00012345", "-0.000123…"],
    ["0.1234", "0.1234"],
    ["1.23456e+20", "1.23456e+20"],
    ["123456789", "123456789"],
    ["-0.0", "-0.0"],
  ]) {
    assert.equal(cutText(text, 3), cut);
  }
});
