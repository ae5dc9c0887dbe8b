// A small tensor as tables of its values: one for each plane of the last two axes.
import { addCursor } from "./cursor.js";
import { make } from "./dom.js";
import { tint } from "./scale.js";
import { indexOf } from "./tensor.js";
import { elementText, valueText } from "./value-text.js";

/**
 * @import { Scale } from "./scale.js"
 * @import { Tensor } from "./tensor.js"
 */

const MAX_CELLS = 512;
const MAX_SIDE = 32;
const ROOM_FOR_DIGITS = 60;

/** @param {Tensor} tensor */
export const fitsGrid = ({ data, shape }) =>
  data.length <= MAX_CELLS && shape.slice(-2).every((size) => size <= MAX_SIDE);

/**
 * Floats are rounded where a row of them would be too wide.
 * @param {Tensor} tensor
 * @param {number} columns
 * @param {Scale} [scale]
 */
function cellsOf({ data, dtype }, columns, scale) {
  const values = Array.from(data);
  const isWide = values.some((value) => valueText(value, dtype).length * columns > ROOM_FOR_DIGITS);
  return values.map((value) => {
    const cell = make("td", {}, valueText(value, dtype, isWide ? 3 : undefined));
    cell.dataset.value = String(value);
    tint(cell, scale?.colourOf(value));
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
 * Outlines a cell and its equals in every coloured grid, which shows where an op sent the element.
 * @param {HTMLElement} [cell]
 */
function outline(cell) {
  for (const each of document.querySelectorAll("td")) {
    const isEqual =
      each.dataset.value === cell?.dataset.value && !each.closest(".plain") && !cell?.closest(".plain");
    each.classList.toggle("equal", isEqual);
    each.classList.toggle("current", each === cell);
  }
}

/**
 * @param {Tensor} tensor
 * @param {HTMLElement} readout
 * @param {Scale} [scale] Without one the cells are plain.
 */
export function drawGrid(tensor, readout, scale) {
  const [rows, columns] = [1, 1, ...tensor.shape].slice(-2);
  const leading = tensor.shape.slice(0, -2);
  const cells = cellsOf(tensor, columns, scale);
  const planes = chunks(cells, rows * columns).map((plane, i, all) => {
    const table = make("table", {}, ...chunks(plane, columns).map((row) => make("tr", {}, ...row)));
    if (all.length > 1) table.createCaption().append(indexOf(leading, i).join(","));
    return table;
  });
  const grid = make(
    "div",
    { className: scale ? "grid" : "grid plain", role: "group", ariaLabel: tensor.name },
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
      readout.textContent = cell ? elementText(tensor, offset) : "";
      outline(cells[offset]);
      if (grid.matches(":focus-visible"))
        cells[offset]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
  });
  return grid;
}
