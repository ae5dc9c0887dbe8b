// Pixels, a model's input or a mask as a picture. The canvas has every pixel, so that it can be saved.
import { addCursor } from "./cursor.js";
import { make, note } from "./dom.js";
import { sliderOf } from "./heat-map.js";
import { levelsOf, maskPixelsOf, offsetOf, pixelsOf } from "./pixels.js";
import { cellUnder, markCell, setProperties } from "./raster.js";
import { indexOf } from "./tensor.js";
import { cutText, valueText } from "./value-text.js";

/**
 * @import { Layout } from "./pixels.js"
 * @import { Tensor } from "./tensor.js"
 * @typedef {{name: string, tensor: Tensor, layout: Layout}} Photo The name is its file's.
 */

// The longer side, in CSS pixels.
const LEAST_SIDE = 224;
const MAX_SIDE = 420;

/**
 * A canvas in its frame, and a button that saves it.
 * @param {number} rows
 * @param {number} columns
 * @param {string} name
 */
export function canvasOf(rows, columns, name) {
  const canvas = make("canvas", { height: rows, width: columns });
  const frame = make(
    "div",
    { className: "raster picture", role: "img", ariaLabel: `Picture of ${name}` },
    canvas,
  );
  const longer = Math.max(rows, columns);
  const zoom = longer < LEAST_SIDE ? Math.ceil(LEAST_SIDE / longer) : Math.min(1, MAX_SIDE / longer);
  frame.classList.toggle("enlarged", zoom > 1);
  setProperties(frame, { rows, columns, width: Math.ceil(columns * zoom) });
  const onclick = () =>
    canvas.toBlob((blob) => {
      if (!blob) return save.replaceWith(note("The browser cannot save a picture this large."));
      const href = URL.createObjectURL(blob);
      make("a", { href, download: `${name}-picture.png` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
  const save = make("button", { type: "button", className: "quiet", onclick }, "Download as PNG");
  return { frame, save, context: canvas.getContext("2d") };
}

/**
 * All the channels of a pixel, as in `x[3, 5, :] = 10, 20, 30`.
 * @param {Tensor} tensor
 * @param {Layout} layout
 * @param {number} offset
 */
function pixelText({ name, dtype, shape, data }, { channels }, offset) {
  const index = indexOf(shape, offset).map((at, axis) => (axis === channels.number ? ":" : at));
  const values = Array.from({ length: channels.size }, (_, i) => data[offset + i * channels.stride]);
  return `${name}[${index.join(", ")}] = ${values.map((value) => cutText(valueText(value, dtype), 4)).join(", ")}`;
}

/**
 * @param {Tensor} tensor
 * @param {Layout} layout
 * @param {HTMLElement} readout
 * @param {() => ImageData} render
 */
function drawPixels(tensor, layout, readout, render) {
  const [rows, columns] = [layout.down.size, layout.across.size];
  const { frame, save, context } = canvasOf(rows, columns, tensor.name);
  const paint = () => context?.putImageData(render(), 0, 0);
  for (const axis of layout.others) axis.at = 0;
  paint();
  addCursor(frame, {
    rows,
    columns,
    cellAt: (event) => cellUnder(event, frame, rows, columns),
    show(cell) {
      markCell(frame, cell);
      readout.textContent = cell ? pixelText(tensor, layout, offsetOf(layout, ...cell)) : "";
    },
  });
  return [frame, ...layout.others.map((axis) => sliderOf(axis, paint)), save];
}

/**
 * @param {Tensor} tensor
 * @param {Layout} layout
 * @param {HTMLElement} readout
 */
export function drawPicture(tensor, layout, readout) {
  const parts = drawPixels(tensor, layout, readout, () => pixelsOf(tensor, layout));
  if (tensor.dtype === "uint8") return parts;
  const [black, white] = levelsOf(tensor).map((level) => cutText(valueText(level, tensor.dtype), 3));
  return parts.toSpliced(1, 0, note(`Drawn with ${black} as black and ${white} as white`));
}

/**
 * @param {Tensor} mask
 * @param {Layout} layout
 * @param {HTMLElement} readout
 * @param {Photo} [photo] One of the same size, to show through.
 */
export function drawMask(mask, layout, readout, photo) {
  const render = () => maskPixelsOf(mask, layout, photo && pixelsOf(photo.tensor, photo.layout));
  const parts = drawPixels(mask, layout, readout, render);
  return photo ? parts.toSpliced(1, 0, note(`Over ${photo.name}`)) : parts;
}
