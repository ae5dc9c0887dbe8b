// A large tensor as a picture of one plane, with a slider for each other axis.
import { addCursor } from "./cursor.js";
import { make, note } from "./dom.js";
import { Raster, cellUnder, markCell } from "./raster.js";
import { stridesOf } from "./tensor.js";
import { elementText } from "./value-text.js";

/**
 * @import { Scale } from "./scale.js"
 * @import { Tensor } from "./tensor.js"
 * @typedef {{number: number, size: number, stride: number, at: number}} Axis
 */

const MAX_CHANNELS = 4;

/**
 * @param {number[]} shape
 * @returns {Axis[]}
 */
export const axesOf = (shape) =>
  stridesOf(shape).map((stride, number) => ({ number, size: shape[number], stride, at: 0 }));

/**
 * The plane is the last two axes, or the two before a short last one, as in an image of shape [H, W, 3].
 * @param {number[]} shape
 */
function splitAxes(shape) {
  const axes = axesOf(shape);
  if (axes.length === 1) axes.unshift({ number: -1, size: 1, stride: 0, at: 0 });
  const [height, width, channels] = [0, 0, ...shape].slice(-3);
  const hasChannels = channels <= MAX_CHANNELS && Math.min(height, width) > MAX_CHANNELS;
  const [down, across] = axes.splice(hasChannels ? -3 : -2, 2);
  return { down, across, others: axes.filter((axis) => axis.size > 1) };
}

/**
 * @param {Axis} axis
 * @param {() => void} onMoved
 */
export function sliderOf(axis, onMoved) {
  const input = make("input", { type: "range", max: String(axis.size - 1), value: "0" });
  const position = make("span", { ariaHidden: "true" }, "0");
  input.addEventListener("input", () => {
    axis.at = input.valueAsNumber;
    position.textContent = input.value;
    onMoved();
  });
  return make("label", { className: "slider" }, `axis ${axis.number}`, input, position);
}

/**
 * @param {Tensor} tensor
 * @param {HTMLElement} readout
 * @param {Scale} scale
 */
export function drawHeatMap(tensor, readout, scale) {
  const { down, across, others } = splitAxes(tensor.shape);
  const raster = new Raster(down.size, across.size, `Heat map of ${tensor.name}`);
  const planeStart = () => others.reduce((sum, axis) => sum + axis.at * axis.stride, 0);
  const putPlane = () => {
    for (let row = 0; row < down.size; row++) {
      const start = planeStart() + row * down.stride;
      for (let column = 0; column < across.size; column++)
        raster.put(row, column, tensor.data[start + column * across.stride]);
    }
  };
  const paint = () => raster.paint(putPlane, (value) => scale.colourOf(value));
  paint();
  addCursor(raster.element, {
    rows: down.size,
    columns: across.size,
    cellAt: (event) => cellUnder(event, raster.element, down.size, across.size),
    show(cell) {
      markCell(raster.element, cell);
      readout.textContent = cell
        ? elementText(tensor, planeStart() + cell[0] * down.stride + cell[1] * across.stride)
        : "";
    },
  });
  const drawing = make(
    "div",
    { className: "heat-map" },
    raster.element,
    ...others.map((axis) => sliderOf(axis, paint)),
  );
  if (raster.isReduced) drawing.append(note("A pixel shows its largest magnitude."));
  return drawing;
}
