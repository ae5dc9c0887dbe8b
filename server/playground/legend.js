// The key to a colour scale.
import { make } from "./dom.js";
import { RAMP, cssColour, tint } from "./scale.js";
import { valueText } from "./value-text.js";

/**
 * @import { End, Scale } from "./scale.js"
 * @import { Value } from "./tensor.js"
 */

/** @param {End} end */
const endText = ({ value, dtype }) => valueText(value, dtype, 4);

/**
 * @param {Scale} scale
 * @param {Value} value
 * @param {string} text
 */
function chip(scale, value, text) {
  const element = make("span", { className: "chip" }, text);
  tint(element, scale.colourOf(value));
  return element;
}

/** @param {Scale} scale */
export function legendOf(scale) {
  const { low, high, sole, specials } = scale;
  const chips = [...specials].map((value) =>
    chip(scale, value, value === 0 ? "0" : valueText(value, "float64")),
  );
  if (sole) return [chip(scale, sole.value, endText(sole)), ...chips];
  if (!low || !high || low.value >= high.value) return chips;
  const ramp = make("span", { className: "ramp", role: "img", ariaLabel: "to" });
  ramp.style.backgroundImage = `linear-gradient(to right, ${RAMP.filter((_, i) => i % 17 === 0).map(cssColour)})`;
  return [endText(low), ramp, endText(high), ...chips];
}
