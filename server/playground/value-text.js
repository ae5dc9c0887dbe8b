// Elements as text.
import { indexOf } from "./tensor.js";

/** @import { Tensor, Value } from "./tensor.js" */

/** @type {Record<string, {fractionBits: number, leastExponent: number} | undefined>} */
const NARROW_FLOATS = {
  float16: { fractionBits: 10, leastExponent: -14 },
  bfloat16: { fractionBits: 7, leastExponent: -126 },
  float32: { fractionBits: 23, leastExponent: -126 },
};

/**
 * The number with the fewest digits that the dtype rounds to `value`: 0.1 for the float32 0.10000000149011612.
 * @param {number} value
 * @param {string} dtype
 */
function shortest(value, dtype) {
  const format = NARROW_FLOATS[dtype];
  if (!format) return value;
  for (let digits = 1; digits <= 9; digits++) {
    const candidate = Number(value.toPrecision(digits));
    const exponent = Math.max(Math.floor(Math.log2(Math.abs(candidate))), format.leastExponent);
    const step = 2 ** (exponent - format.fractionBits);
    const miss = Math.abs(candidate - value) / step;
    if (miss < 0.5 || (miss === 0.5 && (value / step) % 2 === 0)) return candidate;
  }
  return value;
}

/**
 * Text that reads back to the same value. Only floats heed `digits`, which rounds them.
 * @param {Value} value
 * @param {string} dtype
 * @param {number} [digits]
 */
export function valueText(value, dtype, digits) {
  if (dtype === "bool") return value ? "true" : "false";
  if (typeof value === "bigint" || !dtype.includes("float")) return String(value);
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  if (Object.is(value, -0)) return "-0.0";
  const exact = shortest(value, dtype);
  const rounded = digits ? Number(exact.toPrecision(digits)) : exact;
  const shown = Number.isFinite(rounded) ? rounded : exact;
  return Math.abs(shown) >= 1e16 ? shown.toExponential() : String(shown).replace(/^-?\d+$/, "$&.0");
}

/**
 * @param {Tensor} tensor
 * @param {number} offset
 */
export function elementText({ name, dtype, shape, data }, offset) {
  const index = shape.length ? `[${indexOf(shape, offset).join(", ")}]` : "";
  return `${name}${index} = ${valueText(data[offset], dtype)}`;
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} many
 */
export const countText = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
