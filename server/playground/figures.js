// Draws the inputs and the results, each in the way that suits it.
import { drawBoxes } from "./boxes.js";
import { find, make, note } from "./dom.js";
import { drawTensor, figureOf } from "./figure.js";
import { fitsGrid } from "./grid.js";
import { legendOf } from "./legend.js";
import { layoutOf } from "./pixels.js";
import { roleOf } from "./roles.js";
import { Scale } from "./scale.js";
import { findSparse } from "./sparse.js";
import { drawSpyPlot } from "./spy-plot.js";
import { stridesOf } from "./tensor.js";
import { elementText } from "./value-text.js";

/**
 * @import { Setting } from "./figure.js"
 * @import { Form } from "./form.js"
 * @import { Look } from "./grid.js"
 * @import { Photo } from "./picture.js"
 * @import { Tensor } from "./tensor.js"
 */

const MAX_FIGURES = 32;
const sharing = find("input", "shared");

/** @type {Photo | undefined} It outlasts its op, as a model's output comes to another op than its photo did. */
let lastPhoto;
/** The views that the user chose for the op that is shown. */
let chosen = { op: "", inputs: new Map(), results: new Map() };

/**
 * @param {"inputs" | "results"} side
 * @param {Tensor[]} tensors
 * @param {(tensor: Tensor) => Setting} settingOf
 * @param {number[]} [indexedShape] Where the tensors are bare coordinates, the shape that they point into.
 */
function drawAll(side, tensors, settingOf, indexedShape) {
  /** @param {Tensor} tensor */
  const drawOne = (tensor) => drawTensor(tensor, settingOf(tensor), chosen[side]);
  const sparse = findSparse(tensors, tensors.every(fitsGrid) ? undefined : indexedShape);
  const folded = sparse?.parts.every(fitsGrid) ? [] : (sparse?.parts ?? []);
  const shown = tensors.filter((tensor) => !folded.includes(tensor));
  const figures = shown.slice(0, MAX_FIGURES).map(drawOne);
  if (sparse) {
    const { layout, shape, values } = sparse;
    const setting = values && settingOf(values);
    const scale = (setting?.role === "values" && setting.shared) || new Scale(values ? [values] : []);
    figures.unshift(figureOf(layout, `[${shape.join(", ")}]`, drawSpyPlot(sparse, scale)));
  }
  if (shown.length > MAX_FIGURES) figures.push(drawLater(shown.slice(MAX_FIGURES), drawOne));
  // The parts of a large sparse tensor say less than its spy plot, and take more room.
  if (folded.length) figures.push(drawFolded(folded.map(({ name }) => name).join(", "), folded.map(drawOne)));
  return figures.length ? figures : [note("Nothing to draw.")];
}

/**
 * @param {string} summary
 * @param {HTMLElement[]} figures
 */
const drawFolded = (summary, figures) =>
  make("details", {}, make("summary", {}, summary), make("div", { className: "figures" }, ...figures));

/**
 * A button that draws the next figures in its place, since a model's file may hold thousands.
 * @param {Tensor[]} tensors
 * @param {(tensor: Tensor) => HTMLElement} drawOne
 * @returns {HTMLElement}
 */
function drawLater(tensors, drawOne) {
  const rest = tensors.slice(MAX_FIGURES);
  const onclick = () =>
    button.replaceWith(
      ...tensors.slice(0, MAX_FIGURES).map(drawOne),
      rest.length ? drawLater(rest, drawOne) : "",
    );
  const button = make(
    "button",
    { type: "button", className: "quiet", onclick },
    `and ${tensors.length} more`,
  );
  return button;
}

/**
 * Links each row of coordinates with the cell that it names, and gives it that cell's colour.
 * @param {Tensor} x
 * @param {Tensor} indices
 * @param {Scale} scale That of x.
 * @returns {Map<Tensor, Look>}
 */
function linkCoordinates(x, indices, scale) {
  const strides = stridesOf(x.shape);
  /** @param {number} at */
  const targetOf = (at) =>
    strides.reduce(
      (sum, stride, axis) => sum + stride * Number(indices.data[at - (at % strides.length) + axis]),
      0,
    );
  /** @type {Look} */
  const coordinates = {
    colourAt: (at) => scale.colourOf(x.data[targetOf(at)]),
    linkAt: (at) => `cell ${targetOf(at)}`,
    remarkAt: (at) => `, for ${elementText(x, targetOf(at))}`,
  };
  return new Map([
    [x, { linkAt: (at) => `cell ${at}` }],
    [indices, coordinates],
  ]);
}

/**
 * @param {Tensor[]} inputs
 * @param {Tensor[]} results
 * @param {Form} form Its op and its fields tell what the tensors mean.
 */
export function draw(inputs, results, form) {
  const { op } = form;
  if (chosen.op !== op.name) chosen = { op: op.name, inputs: new Map(), results: new Map() };
  const photos = inputs.filter(({ name }) => form.field(name)?.source?.isPhoto);
  for (const tensor of photos) {
    const layout = layoutOf(tensor);
    if (layout) lastPhoto = { name: form.field(tensor.name)?.source?.upload.file.name ?? "", tensor, layout };
  }
  const roles = new Map(
    [...inputs, ...results].map((tensor, i) => {
      const resultOf = i < inputs.length ? undefined : op;
      return [
        tensor,
        roleOf(tensor, { resultOf, isPhoto: photos.includes(tensor), hasPhoto: photos.length > 0 }),
      ];
    }),
  );
  const valued = [...roles.keys()].filter((tensor) => roles.get(tensor) === "values");
  const shared = sharing.checked ? new Scale(valued) : undefined;
  const x = op.name === "argwhere" && results.length ? inputs.at(0) : undefined;
  const looks = x && linkCoordinates(x, results[0], (valued.includes(x) && shared) || new Scale([x]));
  /** @type {(tensor: Tensor) => Setting} */
  const settingOf = (tensor) => ({
    role: roles.get(tensor) ?? "values",
    shared,
    look: looks?.get(tensor),
    photo: lastPhoto,
  });
  const boxes = drawBoxes(results, form, lastPhoto);
  find("div", "legend").replaceChildren(...(shared ? legendOf(shared) : []));
  find("div", "inputs").replaceChildren(...drawAll("inputs", inputs, settingOf));
  find("div", "results").replaceChildren(
    ...(boxes ? [figureOf(boxes.name, boxes.detail, ...boxes.parts)] : []),
    ...drawAll("results", results, settingOf, x?.shape),
  );
  sharing.onchange = () => draw(inputs, results, form);
}
