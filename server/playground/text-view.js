// Any tensor as exact text, a page at a time. A line begins with the index of its first element.
import { within } from "./cursor.js";
import { make } from "./dom.js";
import { indexOf } from "./tensor.js";
import { valueText } from "./value-text.js";

/** @import { Tensor } from "./tensor.js" */

const NUMBERS_PER_LINE = 10;
const LINES_PER_PAGE = 100;

/**
 * @param {number} count
 * @param {(page: number) => void} show Pages count from 0.
 */
function pagerOf(count, show) {
  const number = make("input", { type: "number", min: "1", max: String(count), ariaLabel: "Page" });
  let page = 0;
  /** @param {number} wanted */
  const turnTo = (wanted) => {
    page = within(wanted || 0, count);
    number.value = String(page + 1);
    show(page);
  };
  /**
   * @param {string} label
   * @param {number} step
   */
  const button = (label, step) =>
    make("button", { type: "button", className: "quiet", onclick: () => turnTo(page + step) }, label);
  number.addEventListener("change", () => turnTo(number.valueAsNumber - 1));
  turnTo(0);
  const total = `of ${count.toLocaleString("en")}`;
  return make("div", { className: "pager" }, button("Previous", -1), number, total, button("Next", 1));
}

/** @param {Tensor} tensor It has elements. */
export function drawText({ dtype, shape, data, strings }) {
  const columns = shape.at(-1) ?? 1;
  const perLine = strings ? 1 : NUMBERS_PER_LINE;
  const linesPerRow = Math.ceil(columns / perLine);
  const lineCount = ((strings ?? data).length / columns) * linesPerRow;
  /** @param {number} line */
  const lineOf = (line) => {
    const column = (line % linesPerRow) * perLine;
    const start = Math.floor(line / linesPerRow) * columns + column;
    const words = Array.from(
      { length: Math.min(perLine, columns - column) },
      (_, i) => strings?.[start + i] ?? valueText(data[start + i], dtype),
    );
    const index = shape.length ? `[${indexOf(shape, start).join(", ")}]` : "";
    return [make("dt", {}, index), make("dd", {}, words.join(", "))];
  };
  const lines = make("dl", { className: "lines", tabIndex: 0 });
  /** @param {number} page */
  const show = (page) => {
    const first = page * LINES_PER_PAGE;
    const length = Math.min(LINES_PER_PAGE, lineCount - first);
    lines.replaceChildren(...Array.from({ length }, (_, i) => lineOf(first + i)).flat());
    lines.scrollTop = 0;
  };
  if (lineCount > LINES_PER_PAGE) return [lines, pagerOf(Math.ceil(lineCount / LINES_PER_PAGE), show)];
  show(0);
  return [lines];
}
