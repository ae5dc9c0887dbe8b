// A position in a drawing, moved by the pointer or the arrow keys.

/**
 * @typedef {[row: number, column: number]} Cell
 *
 * @typedef {object} Surface
 * @property {number} rows
 * @property {number} columns
 * @property {(event: PointerEvent) => Cell | undefined} cellAt
 * @property {(cell: Cell | undefined) => void} show Gets undefined once the cursor leaves.
 */

/** @type {Record<string, Cell | undefined>} */
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * @param {number} position
 * @param {number} count
 */
export const within = (position, count) => Math.max(0, Math.min(count - 1, Math.floor(position)));

/**
 * @param {HTMLElement} element
 * @param {Surface} surface
 */
export function addCursor(element, { rows, columns, cellAt, show }) {
  /** @type {Cell} */
  let cell = [0, 0];
  /** @param {PointerEvent} event */
  const point = (event) => {
    const pointed = cellAt(event);
    if (pointed) show((cell = pointed));
  };
  element.tabIndex = 0;
  element.addEventListener("pointermove", point);
  element.addEventListener("pointerdown", point);
  element.addEventListener("focus", () => show(cell));
  element.addEventListener("blur", () => show(undefined));
  element.addEventListener("pointerleave", () => element === document.activeElement || show(undefined));
  element.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const by = event.shiftKey ? 10 : 1;
    show((cell = [within(cell[0] + by * step[0], rows), within(cell[1] + by * step[1], columns)]));
  });
}
