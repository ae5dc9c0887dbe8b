// A matrix of any size on a canvas of bounded size. Heat maps and spy plots are drawn on it.
import { within } from "./cursor.js";
import { make } from "./dom.js";

/**
 * @import { Cell } from "./cursor.js"
 * @import { Colour } from "./scale.js"
 * @import { Value } from "./tensor.js"
 */

// The longer side is drawn up to this many CSS pixels, and no element may fall between two of them.
const MAX_SIDE = 320;
const MIN_SIDE = 28;
const CELL_SIDE = 36;
const MAX_RULED = 40;

/**
 * @param {HTMLElement} element
 * @param {Record<string, number>} properties The custom ones that figures.css reads.
 */
export function setProperties(element, properties) {
  for (const [name, value] of Object.entries(properties))
    element.style.setProperty(`--${name}`, String(value));
}

/**
 * @param {HTMLElement} element
 * @param {Cell} [cell]
 */
export function markCell(element, cell) {
  element.classList.toggle("marked", Boolean(cell));
  if (cell) setProperties(element, { row: cell[0], column: cell[1] });
}

/**
 * @param {PointerEvent} event
 * @param {HTMLElement} element
 * @param {number} rows
 * @param {number} columns
 * @returns {Cell}
 */
export function cellUnder({ clientX, clientY }, element, rows, columns) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [
    within(((clientY - top) / height) * rows, rows),
    within(((clientX - left) / width) * columns, columns),
  ];
}

export class Raster {
  /** @type {(Value | undefined)[]} */
  #pixels = [];

  /**
   * @param {number} rows
   * @param {number} columns
   * @param {string} label
   */
  constructor(rows, columns, label) {
    const longer = Math.max(rows, columns);
    const zoom = Math.min(CELL_SIDE, MAX_SIDE / longer);
    const [height, width] = [rows, columns].map((size) => Math.max(MIN_SIDE, Math.round(size * zoom)));
    this.rows = rows;
    this.columns = columns;
    this.height = Math.min(rows, height);
    this.width = Math.min(columns, width);
    this.canvas = make("canvas", { height: this.height, width: this.width });
    this.element = make("div", { className: "raster", role: "img", ariaLabel: label }, this.canvas);
    this.element.classList.toggle("ruled", longer <= MAX_RULED);
    setProperties(this.element, { rows, columns, width, height });
  }

  get isReduced() {
    return this.height < this.rows || this.width < this.columns;
  }

  /**
   * Of the elements that share a pixel it keeps a NaN, or else the greatest in magnitude, so a lone one still shows.
   * @param {number} row
   * @param {number} column
   * @param {Value} value
   */
  put(row, column, value) {
    const y = Math.min(this.height - 1, Math.floor((row * this.height) / this.rows));
    const x = Math.min(this.width - 1, Math.floor((column * this.width) / this.columns));
    const held = this.#pixels[y * this.width + x];
    if (held === undefined || Number.isNaN(value) || Math.abs(Number(value)) > Math.abs(Number(held))) {
      this.#pixels[y * this.width + x] = value;
    }
  }

  /**
   * Replaces the picture.
   * @param {() => void} putAll Calls `put` for each element.
   * @param {(value: Value) => Colour | undefined} colourOf
   */
  paint(putAll, colourOf) {
    this.#pixels = new Array(this.width * this.height).fill(undefined);
    putAll();
    const image = new ImageData(this.width, this.height);
    this.#pixels.forEach((value, i) => {
      const colour = value === undefined ? undefined : colourOf(value);
      if (!colour) return;
      image.data.set(colour, 4 * i);
      image.data[4 * i + 3] = 255;
    });
    this.canvas.getContext("2d")?.putImageData(image, 0, 0);
  }
}
