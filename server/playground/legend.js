// The key to a colour scale.
import { make } from "./dom.js";
import { RAMP, cssColour, maskColour, tint } from "./scale.js";
import { countText, cutText, valueText } from "./value-text.js";

/**
 * @import { Colour, End, Scale } from "./scale.js"
 * @import { Value } from "./tensor.js"
 */

const MAX_CLASSES = 40;

/** @param {End} end */
const endText = ({ value, dtype }) => cutText(valueText(value, dtype), 4);

/**
 * @param {Colour | undefined} colour
 * @param {string} text
 */
function chip(colour, text) {
  const element = make("span", { className: "chip" }, text);
  tint(element, colour);
  return element;
}

/** @param {ArrayLike<Value>} data The class numbers of a mask. */
export function classLegendOf(data) {
  /** @type {Set<Value>} */
  const met = new Set();
  for (let i = 0; i < data.length && met.size <= MAX_CLASSES; i++) {
    if (data[i] !== data[i - 1]) met.add(data[i]);
  }
  if (met.size > MAX_CLASSES) return [`over ${countText(MAX_CLASSES, "class", "classes")}`];
  const classes = [...met].sort((a, b) => Number(a) - Number(b));
  return ["classes", ...classes.map((value) => chip(maskColour(value), String(value)))];
}

/** @param {Scale} scale */
export function legendOf(scale) {
  const { low, high, sole, specials } = scale;
  const chips = [...specials].map((value) =>
    chip(scale.colourOf(value), value === 0 ? "0" : valueText(value, "float64")),
  );
  if (sole) return [chip(scale.colourOf(sole.value), endText(sole)), ...chips];
  if (!low || !high || low.value >= high.value) return chips;
  const ramp = make("span", { className: "ramp", role: "img", ariaLabel: "to" });
  ramp.style.backgroundImage = `linear-gradient(to right, ${RAMP.filter((_, i) => i % 17 === 0).map(cssColour)})`;
  return [endText(low), ramp, endText(high), ...chips];
}
