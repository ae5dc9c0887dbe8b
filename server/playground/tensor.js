// Tensors in memory, read from the daemon's safetensors, or from its JSON where they hold strings.
import { itemsOf, memberOf, membersOf } from "./json-text.js";

/**
 * @typedef {number | bigint} Value
 *
 * @typedef {object} Tensor
 * @property {string} name
 * @property {string} dtype
 * @property {number[]} shape
 * @property {string} shapeText Exact, as an empty tensor's other sizes may pass 2^53.
 * @property {ArrayLike<Value>} data Row-major. Empty for strings.
 * @property {string[]} [strings] The JSON of each element of a string tensor.
 */

// Bytes that are not UTF-8 come as {"b64": "..."}.
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"|\{[^}]*\}/g;

/** @param {number} bits */
function float16Value(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 25);
}

/** @type {Record<string, [dtype: string, read: (bytes: ArrayBuffer) => ArrayLike<Value>]>} */
const STORED = {
  BOOL: ["bool", (bytes) => new Uint8Array(bytes)],
  I8: ["int8", (bytes) => new Int8Array(bytes)],
  I16: ["int16", (bytes) => new Int16Array(bytes)],
  I32: ["int32", (bytes) => new Int32Array(bytes)],
  I64: ["int64", (bytes) => new BigInt64Array(bytes)],
  U8: ["uint8", (bytes) => new Uint8Array(bytes)],
  U16: ["uint16", (bytes) => new Uint16Array(bytes)],
  U32: ["uint32", (bytes) => new Uint32Array(bytes)],
  U64: ["uint64", (bytes) => new BigUint64Array(bytes)],
  F16: ["float16", (bytes) => new Float32Array(new Uint16Array(bytes)).map(float16Value)],
  BF16: [
    "bfloat16",
    (bytes) => new Float32Array(new Uint32Array(new Uint16Array(bytes)).map((bits) => bits << 16).buffer),
  ],
  F32: ["float32", (bytes) => new Float32Array(bytes)],
  F64: ["float64", (bytes) => new Float64Array(bytes)],
};

export const DTYPES = Object.values(STORED).map(([dtype]) => dtype);

/**
 * @param {ArrayBuffer} file
 * @returns {Tensor[]}
 */
export function readSafetensors(file) {
  const start = 8 + Number(new DataView(file).getBigUint64(0, true));
  return [...membersOf(new TextDecoder().decode(file.slice(8, start)))].map(([name, entry]) => {
    const { dtype: stored, shape, data_offsets: offsets } = JSON.parse(entry);
    const [dtype, read] = STORED[stored];
    const shapeText = `[${itemsOf(memberOf(entry, "shape")).join(", ")}]`;
    return { name, dtype, shape, shapeText, data: read(file.slice(start + offsets[0], start + offsets[1])) };
  });
}

/**
 * @param {string} word
 * @param {string} dtype
 * @returns {Value}
 */
function valueOf(word, dtype) {
  if (dtype === "bool") return Number(word === "true");
  return dtype.endsWith("int64") ? BigInt(word) : Number(word);
}

/**
 * @param {string} reply
 * @returns {Tensor[]}
 */
export function readJson(reply) {
  return [...membersOf(reply.trim())].map(([name, entry]) => {
    const [dtype, shape] = ["dtype", "shape"].map((key) => JSON.parse(memberOf(entry, key)));
    const shapeText = `[${itemsOf(memberOf(entry, "shape")).join(", ")}]`;
    const text = memberOf(entry, "data");
    if (dtype === "string")
      return { name, dtype, shape, shapeText, data: [], strings: text.match(STRING) ?? [] };
    const words = text.match(/[^[\],"]+/g) ?? [];
    return { name, dtype, shape, shapeText, data: words.map((word) => valueOf(word, dtype)) };
  });
}

/**
 * How far apart the neighbours along each axis are.
 * @param {number[]} shape
 */
export const stridesOf = (shape) => shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));

/**
 * @param {number[]} shape
 * @param {number} offset
 */
export const indexOf = (shape, offset) =>
  stridesOf(shape).map((stride, axis) => Math.floor(offset / stride) % shape[axis]);
