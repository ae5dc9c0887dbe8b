// A small tensor as tables of its values: one for each plane of the last two axes.
import { addCursor } from "./cursor.js";
import { make, note } from "./dom.js";
import { tint } from "./scale.js";
import { indexOf } from "./tensor.js";
import { CUT_MARK, cutText, elementText, valueText } from "./value-text.js";

/**
 * @import { Colour } from "./scale.js"
 * @import { Tensor } from "./tensor.js"
 *
 * @typedef {object} Look How a grid treats the element at each offset.
 * @property {(offset: number) => Colour | undefined} [colourAt] Without it the cells are plain.
 * @property {(offset: number) => string} [linkAt] Cells of one link are outlined together, in all grids.
 * @property {(offset: number) => string} [remarkAt] Follows the element in the readout.
 */

const MAX_CELLS = 512;
const MAX_SIDE = 32;
const ROOM_FOR_DIGITS = 60;

/** @param {Tensor} tensor */
export const fitsGrid = ({ data, shape }) =>
  data.length <= MAX_CELLS && shape.slice(-2).every((size) => size <= MAX_SIDE);

/**
 * Fractions are cut short where a row of them would be too wide.
 * @param {Tensor} tensor
 * @param {number} columns
 * @param {Look} look
 */
function cellsOf({ data, dtype }, columns, { colourAt, linkAt }) {
  const texts = Array.from(data, (value) => valueText(value, dtype));
  const isWide = texts.some((text) => text.length * columns > ROOM_FOR_DIGITS);
  return texts.map((text, offset) => {
    const cell = make("td", {}, isWide ? cutText(text, 3) : text);
    if (linkAt) cell.dataset.link = linkAt(offset);
    tint(cell, colourAt?.(offset));
    return cell;
  });
}

/**
 * @template T
 * @param {T[]} items
 * @param {number} size
 */
const chunks = (items, size) =>
  Array.from({ length: items.length / size }, (_, i) => items.slice(i * size, (i + 1) * size));

/**
 * Outlines a cell and those linked with it in every grid, which shows where an op sent the element.
 * @param {HTMLElement} [cell]
 */
function outline(cell) {
  const link = cell?.dataset.link;
  for (const each of document.querySelectorAll("td")) {
    each.classList.toggle("equal", link !== undefined && each.dataset.link === link);
    each.classList.toggle("current", each === cell);
  }
}

/**
 * @param {Tensor} tensor
 * @param {HTMLElement} readout
 * @param {Look} look
 */
export function drawGrid(tensor, readout, look) {
  const [rows, columns] = [1, 1, ...tensor.shape].slice(-2);
  const leading = tensor.shape.slice(0, -2);
  const cells = cellsOf(tensor, columns, look);
  const planes = chunks(cells, rows * columns).map((plane, i, all) => {
    const table = make("table", {}, ...chunks(plane, columns).map((row) => make("tr", {}, ...row)));
    if (all.length > 1) table.createCaption().append(indexOf(leading, i).join(","));
    return table;
  });
  const grid = make(
    "div",
    { className: look.colourAt ? "grid" : "grid plain", role: "group", ariaLabel: tensor.name },
    ...planes,
  );
  addCursor(grid, {
    rows: cells.length / columns,
    columns,
    cellAt({ target }) {
      const offset = cells.findIndex((cell) => cell === target);
      return offset < 0 ? undefined : [Math.floor(offset / columns), offset % columns];
    },
    show(cell) {
      const offset = cell ? cell[0] * columns + cell[1] : -1;
      readout.textContent = cell ? elementText(tensor, offset) + (look.remarkAt?.(offset) ?? "") : "";
      outline(cells[offset]);
      if (grid.matches(":focus-visible"))
        cells[offset]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
  });
  const isCut = cells.some((cell) => cell.textContent?.includes(CUT_MARK));
  return isCut ? [grid, note(`${CUT_MARK} marks digits left out. Text has them all.`)] : [grid];
}
