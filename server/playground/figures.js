// Draws the inputs and the results, each in the way that suits it.
import { find, make, note } from "./dom.js";
import { drawGrid, fitsGrid } from "./grid.js";
import { drawHeatMap } from "./heat-map.js";
import { legendOf } from "./legend.js";
import { Scale } from "./scale.js";
import { POSITION_NAMES, findSparse } from "./sparse.js";
import { drawSpyPlot } from "./spy-plot.js";

/**
 * @import { Form } from "./form.js"
 * @import { Tensor } from "./tensor.js"
 */

const MAX_FIGURES = 32;
const MAX_TEXT = 4000;
const LEAST_SHARE = 0.05;
const sharing = find("input", "shared");

/** @param {Tensor} tensor */
const holdsValues = ({ name, dtype }) => dtype !== "bool" && dtype !== "string" && !POSITION_NAMES.has(name);

/**
 * @param {string} name
 * @param {string} detail
 * @param {Node[]} content
 */
function figureOf(name, detail, ...content) {
  return make("figure", {}, make("figcaption", {}, make("b", {}, name), ` ${detail}`), ...content);
}

/**
 * A heat map has only its colours to show, so it leaves a shared scale on which it would look flat.
 * @param {Tensor} tensor
 * @param {Scale} [shared]
 */
function scaleFor(tensor, shared) {
  const own = new Scale([tensor]);
  if (!shared || !holdsValues(tensor)) return own;
  return !fitsGrid(tensor) && own.span > 0 && own.span < shared.span * LEAST_SHARE ? own : shared;
}

/**
 * @param {Tensor} tensor
 * @param {Scale} [shared]
 */
function drawTensor(tensor, shared) {
  const figure = figureOf(tensor.name, `${tensor.dtype} ${tensor.shapeText}`);
  if (tensor.text !== undefined) {
    figure.append(
      make("pre", {}, tensor.text.slice(0, MAX_TEXT) + (tensor.text.length > MAX_TEXT ? "…" : "")),
    );
    return figure;
  }
  const readout = make("p", { className: "readout", ariaLive: "polite" });
  const scale = scaleFor(tensor, shared);
  const isPlain = fitsGrid(tensor) && POSITION_NAMES.has(tensor.name);
  if (tensor.data.length === 0) figure.append(make("p", { className: "empty" }, "no elements"));
  else if (fitsGrid(tensor)) figure.append(drawGrid(tensor, readout, isPlain ? undefined : scale));
  else figure.append(drawHeatMap(tensor, readout, scale));
  if (scale !== shared && !isPlain && tensor.dtype !== "bool") {
    figure.append(make("div", { className: "legend" }, ...legendOf(scale)));
  }
  figure.append(readout);
  return figure;
}

/**
 * @param {Tensor[]} tensors
 * @param {Scale} [shared]
 * @param {number[]} [indexedShape]
 */
function drawAll(tensors, shared, indexedShape) {
  const sparse = findSparse(tensors, tensors.every(fitsGrid) ? undefined : indexedShape);
  const folded = sparse?.parts.every(fitsGrid) ? [] : (sparse?.parts ?? []);
  const shown = tensors.filter((tensor) => !folded.includes(tensor));
  const figures = shown.slice(0, MAX_FIGURES).map((tensor) => drawTensor(tensor, shared));
  if (sparse) {
    const { layout, shape, values } = sparse;
    const scale = shared && values && holdsValues(values) ? shared : new Scale(values ? [values] : []);
    figures.unshift(figureOf(layout, `[${shape.join(", ")}]`, drawSpyPlot(sparse, scale)));
  }
  if (shown.length > MAX_FIGURES) figures.push(note(`and ${shown.length - MAX_FIGURES} more`));
  if (folded.length) figures.push(drawFolded(folded, shared));
  return figures.length ? figures : [note("Nothing to draw.")];
}

/**
 * The parts of a large sparse tensor, which say less than its spy plot and take more room.
 * @param {Tensor[]} parts
 * @param {Scale} [shared]
 */
function drawFolded(parts, shared) {
  const summary = make("summary", {}, parts.map(({ name }) => name).join(", "));
  const figures = parts.map((part) => drawTensor(part, shared));
  return make("details", {}, summary, make("div", { className: "figures" }, ...figures));
}

/**
 * @param {Tensor[]} inputs
 * @param {Tensor[]} results
 * @param {Form} form Its op and its fields tell what the tensors mean.
 */
export function draw(inputs, results, form) {
  const indexedShape = form.op.name === "argwhere" ? inputs[0]?.shape : undefined;
  const shared = sharing.checked ? new Scale([...inputs, ...results].filter(holdsValues)) : undefined;
  find("div", "legend").replaceChildren(...(shared ? legendOf(shared) : []));
  find("div", "inputs").replaceChildren(...drawAll(inputs, shared));
  find("div", "results").replaceChildren(...drawAll(results, shared, indexedShape));
  sharing.onchange = () => draw(inputs, results, form);
}
