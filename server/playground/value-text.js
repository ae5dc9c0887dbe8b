// Elements as text.
import { indexOf } from "./tensor.js";

/** @import { Tensor, Value } from "./tensor.js" */

const LEAST_WITH_EXPONENT = 1e16;
export const CUT_MARK = "…";

/** @type {Record<string, {fractionBits: number, leastExponent: number} | undefined>} */
const NARROW_FLOATS = {
  float16: { fractionBits: 10, leastExponent: -14 },
  bfloat16: { fractionBits: 7, leastExponent: -126 },
  float32: { fractionBits: 23, leastExponent: -126 },
};

/**
 * The number with the fewest digits that the dtype rounds to `value`: 0.1 for the float32 0.10000000149011612.
 * The digits before the point all stay, or the float16 65504 would read as 65500.
 * @param {number} value
 * @param {string} dtype
 */
function shortest(value, dtype) {
  const format = NARROW_FLOATS[dtype];
  if (!format || (Number.isInteger(value) && Math.abs(value) < LEAST_WITH_EXPONENT)) return value;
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
 * Text that reads back to the same value.
 * @param {Value} value
 * @param {string} dtype
 */
export function valueText(value, dtype) {
  if (dtype === "bool") return value ? "true" : "false";
  if (typeof value === "bigint" || !dtype.includes("float")) return String(value);
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  if (Object.is(value, -0)) return "-0.0";
  const shown = shortest(value, dtype);
  if (Math.abs(shown) >= LEAST_WITH_EXPONENT) return shown.toExponential();
  return String(shown).replace(/^-?\d+$/, "$&.0");
}

/**
 * Cuts a number's text after some significant digits, and marks the cut. Rounding could carry into the digits before
 * the point, so nothing is rounded: every digit that shows is the value's own.
 * @param {string} text From valueText.
 * @param {number} digits
 */
export function cutText(text, digits) {
  const [, whole, fraction, exponent = ""] = /^(-?\d+)\.(\d+)(e-\d+)?$/.exec(text) ?? [];
  if (!fraction) return text;
  const kept = Number(whole)
    ? Math.max(1, digits - whole.replace("-", "").length)
    : fraction.search(/[1-9]|$/) + digits;
  return fraction.length > kept + 1 ? `${whole}.${fraction.slice(0, kept)}${CUT_MARK}${exponent}` : text;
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
