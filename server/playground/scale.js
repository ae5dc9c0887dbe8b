// From values to colours.

/**
 * @import { Tensor, Value } from "./tensor.js"
 * @typedef {readonly number[]} Colour Red, green and blue, from 0 to 255.
 * @typedef {{value: Value, dtype: string}} End
 */

// Points along viridis, which brightens evenly and suits colour-blind readers.
const STOPS = [
  [68, 1, 84],
  [71, 45, 123],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];

/** @type {Colour[]} */
export const RAMP = Array.from({ length: 256 }, (_, step) => {
  // The darkest end is left out, as it would vanish on a dark page.
  const along = 0.75 + (step / 255) * (STOPS.length - 1.75);
  const below = Math.min(Math.floor(along), STOPS.length - 2);
  return STOPS[below].map((from, i) => Math.round(from + (STOPS[below + 1][i] - from) * (along - below)));
});

/** @type {Map<number, Colour>} */
const NOT_FINITE = new Map([
  [NaN, [240, 110, 200]],
  [Infinity, [255, 128, 64]],
  [-Infinity, [150, 205, 255]],
]);

/** @param {Value} value */
const isNotFinite = (value) => typeof value === "number" && !Number.isFinite(value);

/**
 * Two 64-bit integers subtract exactly.
 * @param {Value} a
 * @param {Value} b
 */
const gap = (a, b) =>
  typeof a === "bigint" && typeof b === "bigint" ? Number(a - b) : Number(a) - Number(b);

/** @type {WeakMap<ArrayLike<Value>, Value[]>} */
const knownExtremes = new WeakMap();

/**
 * The few values that decide a scale: any zero, NaN or infinity, and the least and the greatest of the rest.
 * @param {ArrayLike<Value>} data
 */
function extremesOf(data) {
  /** @type {Set<Value>} */
  const specials = new Set();
  let low, high, zero;
  for (let i = 0; i < data.length; i++) {
    const value = data[i];
    if (isNotFinite(value)) {
      specials.add(value);
      continue;
    }
    if (!value) {
      zero = value;
      continue;
    }
    if (low === undefined || value < low) low = value;
    if (high === undefined || value > high) high = value;
  }
  return [low, high, ...specials, zero].filter((value) => value !== undefined);
}

export class Scale {
  /** @type {End | undefined} */ low;
  /** @type {End | undefined} */ high;
  /** @type {Set<number>} The values met that lie off the ramp: zero, NaN and the infinities. */
  specials = new Set();
  /** @type {End[]} The extremes that take a colour from the ramp. */
  #coloured = [];

  /** @param {Tensor[]} tensors */
  constructor(tensors) {
    for (const tensor of tensors) this.#include(tensor);
    const [first] = this.#coloured;
    /** The only value on the ramp, as in a mask. It takes the middle colour, which shows on a light page too. */
    this.sole = this.#coloured.some(({ value }) => gap(value, first.value))
      ? undefined
      : this.#coloured.at(0);
  }

  /** @param {Tensor} tensor */
  #include({ data, dtype }) {
    const extremes = knownExtremes.get(data) ?? extremesOf(data);
    knownExtremes.set(data, extremes);
    for (const value of extremes) {
      if (!value || isNotFinite(value)) this.specials.add(Number(value));
      if (isNotFinite(value)) continue;
      if (value) this.#coloured.push({ value, dtype });
      if (!this.low || value < this.low.value) this.low = { value, dtype };
      if (!this.high || value > this.high.value) this.high = { value, dtype };
    }
  }

  get span() {
    return this.low && this.high ? gap(this.high.value, this.low.value) : 0;
  }

  /**
   * Zero has no colour, so that what an op fills in stands apart from what it moves.
   * @param {Value} value
   * @returns {Colour | undefined}
   */
  colourOf(value) {
    if (isNotFinite(value)) return NOT_FINITE.get(Number(value));
    if (!value || !this.low || !this.high) return undefined;
    const { span } = this;
    let along = span && !this.sole ? gap(value, this.low.value) / span : 0.5;
    if (span === Infinity) {
      const [at, low, high] = [value, this.low.value, this.high.value].map((each) => Number(each) / 2);
      along = (at - low) / (high - low);
    }
    return RAMP[Math.round(along * 255)];
  }
}

/** @type {Colour[]} Hues a golden angle apart, in three shades, so that neighbouring numbers differ most. */
const CLASS_COLOURS = Array.from({ length: 256 }, (_, number) => {
  const hue = ((number * 137.508 + 230) % 360) / 60;
  const [brightest, depth] = [
    [250, 0.5],
    [240, 0.85],
    [190, 0.85],
  ][number % 3];
  return [5, 3, 1].map((turn) => {
    const sector = (turn + hue) % 6;
    return Math.round(brightest * (1 - depth * Math.max(0, Math.min(sector, 4 - sector, 1))));
  });
});

/**
 * A class number has no size, so it takes a colour of its own, the same in every drawing.
 * @param {Value} value
 */
export const classColour = (value) => CLASS_COLOURS[Number(value) & 255];

/**
 * In a mask, class 0 is the background and stays blank.
 * @param {Value} value
 */
export const maskColour = (value) => (value ? classColour(value) : undefined);

/** @param {Colour} colour */
export const cssColour = (colour) => `rgb(${colour.join(" ")})`;

/**
 * The text colour that reads best on a background.
 * @param {Colour} colour
 */
export function inkFor(colour) {
  const [red, green, blue] = colour.map((channel) => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "black" : "white";
}

/**
 * Gives an element a background, and a text colour to match.
 * @param {HTMLElement} element
 * @param {Colour | undefined} colour
 */
export function tint(element, colour) {
  if (!colour) return;
  element.style.backgroundColor = cssColour(colour);
  element.style.color = inkFor(colour);
}
