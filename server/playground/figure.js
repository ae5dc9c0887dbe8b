// One tensor's figure: its caption, and the views that the user can choose among.
import { make } from "./dom.js";
import { drawGrid, fitsGrid } from "./grid.js";
import { drawHeatMap } from "./heat-map.js";
import { classLegendOf, legendOf } from "./legend.js";
import { drawMask, drawPicture } from "./picture.js";
import { layoutOf } from "./pixels.js";
import { Scale, classColour, maskColour } from "./scale.js";
import { drawText } from "./text-view.js";

/**
 * @import { Look } from "./grid.js"
 * @import { Photo } from "./picture.js"
 * @import { Role } from "./roles.js"
 * @import { Tensor } from "./tensor.js"
 *
 * @typedef {object} Setting What a figure needs to know of the others.
 * @property {Role} role
 * @property {Scale} [shared]
 * @property {Look} [look] Overrides a grid's own.
 * @property {Photo} [photo]
 *
 * @typedef {[label: string, draw: (readout: HTMLElement) => HTMLElement[]]} View
 */

const LEAST_SHARE = 0.05;
const LEAST_PICTURE_SIDE = 5;

/**
 * @param {string} name
 * @param {string} detail
 * @param {Node[]} content
 */
export function figureOf(name, detail, ...content) {
  return make("figure", {}, make("figcaption", {}, make("b", {}, name), ` ${detail}`), ...content);
}

/** @param {(Node | string)[]} parts */
const legend = (parts) => make("div", { className: "legend" }, ...parts);

/**
 * A heat map has only its colours to show, so it leaves a shared scale on which it would look flat.
 * @param {Tensor} tensor
 * @param {Setting} setting
 */
function scaleFor(tensor, { role, shared }) {
  const own = new Scale([tensor]);
  if (!shared || role !== "values") return own;
  return !fitsGrid(tensor) && own.span > 0 && own.span < shared.span * LEAST_SHARE ? own : shared;
}

/**
 * @param {Tensor} tensor
 * @param {Setting} setting
 * @param {HTMLElement} readout
 */
function drawValues(tensor, setting, readout) {
  const { data, dtype } = tensor;
  const { role, shared, look } = setting;
  if (fitsGrid(tensor) && role === "plain") return drawGrid(tensor, readout, { ...look });
  if (fitsGrid(tensor) && role === "classes") {
    const colourOf = tensor.name.endsWith("mask") ? maskColour : classColour;
    return drawGrid(tensor, readout, {
      colourAt: (at) => colourOf(data[at]),
      linkAt: (at) => `class ${data[at]}`,
    });
  }
  const scale = scaleFor(tensor, setting);
  /** @type {Look} */
  const byValue = { colourAt: (at) => scale.colourOf(data[at]), linkAt: (at) => String(data[at]) };
  const parts = fitsGrid(tensor)
    ? drawGrid(tensor, readout, { ...byValue, ...look })
    : [drawHeatMap(tensor, readout, scale)];
  return scale === shared || dtype === "bool" ? parts : [...parts, legend(legendOf(scale))];
}

/**
 * @param {Tensor} mask
 * @param {Photo} [photo]
 * @returns {View[]}
 */
function maskViewsOf(mask, photo) {
  const layout = layoutOf(mask, false);
  if (!layout || fitsGrid(mask) || Math.min(layout.down.size, layout.across.size) < LEAST_PICTURE_SIDE)
    return [];
  /** @type {(label: string, under?: Photo) => View} */
  const viewOf = (label, under) => [
    label,
    (readout) => drawMask(mask, layout, readout, under).toSpliced(1, 0, legend(classLegendOf(mask.data))),
  ];
  const fits =
    photo?.layout.down.size === layout.down.size && photo.layout.across.size === layout.across.size;
  return [...(fits ? [viewOf("On photo", photo)] : []), viewOf("Mask")];
}

/**
 * The first is shown at the start.
 * @param {Tensor} tensor
 * @param {Setting} setting
 * @returns {View[]}
 */
function viewsOf(tensor, setting) {
  /** @type {View} */
  const text = ["Text", () => drawText(tensor)];
  if (tensor.strings) return [text];
  /** @type {View} */
  const values = [fitsGrid(tensor) ? "Grid" : "Heat map", (readout) => drawValues(tensor, setting, readout)];
  const masks = setting.role === "classes" ? maskViewsOf(tensor, setting.photo) : [];
  if (masks.length) return [...masks, text];
  const layout = layoutOf(tensor);
  if (!layout) return [values, text];
  /** @type {View} */
  const picture = ["Picture", (readout) => drawPicture(tensor, layout, readout)];
  if (setting.role === "picture") return [picture, values, text];
  const couldBe = !fitsGrid(tensor) && Math.min(layout.down.size, layout.across.size) >= LEAST_PICTURE_SIDE;
  return setting.role === "values" && couldBe ? [values, picture, text] : [values, text];
}

/**
 * @param {Tensor} tensor
 * @param {Setting} setting
 * @param {Map<string, string>} chosen The view that the user chose for each name, which outlasts a run.
 */
export function drawTensor(tensor, setting, chosen) {
  const content = make("div", { className: "content" });
  const figure = figureOf(tensor.name, `${tensor.dtype} ${tensor.shapeText}`, content);
  if ((tensor.strings ?? tensor.data).length === 0) {
    content.append(make("p", { className: "empty" }, "no elements"));
    return figure;
  }
  const readout = make("p", { className: "readout", ariaLive: "polite" });
  const views = viewsOf(tensor, setting);
  /** @param {View} view */
  const show = ([label, draw]) => {
    readout.textContent = "";
    content.replaceChildren(...draw(readout));
    for (const button of buttons) button.ariaPressed = String(button.value === label);
  };
  const buttons = views.map((view) => {
    const onclick = () => {
      chosen.set(tensor.name, view[0]);
      show(view);
    };
    return make("input", { type: "button", value: view[0], onclick });
  });
  const choice = make(
    "span",
    { className: "views", role: "group", ariaLabel: `View of ${tensor.name}` },
    ...buttons,
  );
  if (views.length > 1) figure.firstElementChild?.append(choice);
  show(views.find(([label]) => label === chosen.get(tensor.name)) ?? views[0]);
  figure.append(readout);
  return figure;
}
