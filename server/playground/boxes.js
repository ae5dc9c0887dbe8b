// Boxes, drawn over a photo or in an empty frame of its size.
import { note } from "./dom.js";
import { canvasOf } from "./picture.js";
import { fitsCanvas, pixelsOf } from "./pixels.js";
import { classColour, cssColour, inkFor } from "./scale.js";
import { countText, cutText, valueText } from "./value-text.js";

/**
 * @import { Form } from "./form.js"
 * @import { Photo } from "./picture.js"
 * @import { Tensor } from "./tensor.js"
 */

const MAX_BOXES = 1000;
const MAX_LABEL = 40;

/**
 * @param {Tensor[]} results
 * @param {string} name
 * @param {number} count
 */
const columnOf = (results, name, count) =>
  results.find((each) => each.name === name && (each.strings ?? each.data).length === count);

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Tensor} boxes
 * @param {Tensor[]} results They may hold a label, a class and a score for each box.
 * @param {boolean} isCentred Whether a box is its centre and its sizes, and not x1, y1, x2, y2.
 */
function strokeBoxes(context, { data }, results, isCentred) {
  const count = data.length / 4;
  const [labels, classes, scores] = ["labels", "classes", "scores"].map((name) =>
    columnOf(results, name, count),
  );
  const { width, height } = context.canvas;
  const em = Math.max(8, Math.round(Math.max(width, height) / 32));
  context.font = `${em}px sans-serif`;
  context.textBaseline = "middle";
  context.lineWidth = 2 * Math.ceil(em / 16);
  // The best box comes first, and is drawn last so that nothing covers it.
  for (let box = Math.min(count, MAX_BOXES) - 1; box >= 0; box--) {
    const [a, b, c, d] = [0, 1, 2, 3].map((i) => Number(data[4 * box + i]));
    const [left, top, right, bottom] = isCentred
      ? [a - c / 2, b - d / 2, a + c / 2, b + d / 2]
      : [a, b, c, d];
    const colour = classColour(classes?.data[box] ?? labels?.data[box] ?? 0);
    context.strokeStyle = context.fillStyle = cssColour(colour);
    context.strokeRect(left, top, right - left, bottom - top);
    const name = labels?.strings?.[box].replace(/^"|"$/g, "") ?? (classes ?? labels)?.data[box];
    const score = scores && cutText(valueText(scores.data[box], scores.dtype), 2);
    const words = [name, score].filter((word) => word !== undefined);
    const label = words.map((word) => String(word).slice(0, MAX_LABEL)).join(": ");
    if (!label) continue;
    const [across, down] = [context.measureText(label).width + em / 2, em * 1.25];
    const x = Math.max(0, Math.min(left - context.lineWidth / 2, width - across));
    const y = Math.max(0, top - down);
    context.fillRect(x, y, across, down);
    context.fillStyle = inkFor(colour);
    context.fillText(label, x + em / 4, y + down / 2);
  }
}

/**
 * The height and width of the photo that a call speaks of, if it has an argument for them.
 * @param {Form} form
 */
function imageSizeOf(form) {
  const field = form.field("image_size");
  const numbers = field?.source?.tensor.data ?? field?.json.match(/(?<![\w.])\d+/g) ?? [];
  const sizes = Array.from(/** @type {ArrayLike<unknown>} */ (numbers), Number);
  return sizes.length === 1 ? [sizes[0], sizes[0]] : sizes.length === 2 ? sizes : undefined;
}

/**
 * @param {Tensor[]} results
 * @param {Form} form
 * @param {Photo | undefined} photo
 * @returns {{name: string, detail: string, parts: HTMLElement[]} | undefined} Nothing without boxes or a frame for them.
 */
export function drawBoxes(results, form, photo) {
  const imageSize = imageSizeOf(form);
  const boxes = results.find(
    ({ name, shape, strings }) =>
      (name === "boxes" || imageSize) && shape.at(-1) === 4 && shape.length > 1 && !strings,
  );
  const photoSize = photo && [photo.layout.down.size, photo.layout.across.size];
  const [height, width] = imageSize ?? photoSize ?? [0, 0];
  if (!boxes || boxes.shape.slice(0, -2).some((size) => size !== 1) || !fitsCanvas(height, width))
    return undefined;
  const { frame, save, context } = canvasOf(height, width, boxes.name);
  const isOver = photo && String(photoSize) === String([height, width]);
  if (isOver) context?.putImageData(pixelsOf(photo.tensor, photo.layout), 0, 0);
  if (context) strokeBoxes(context, boxes, results, form.field("center_point_box")?.json === "true");
  const count = boxes.data.length / 4;
  const notes = count > MAX_BOXES ? [`The first ${MAX_BOXES} are drawn.`] : [];
  if (!photo) notes.push("Open a photo on an image op first, and the boxes are drawn over it.");
  else if (!isOver)
    notes.push(`To draw them over ${photo.name}, image_size must be ${photoSize?.join(", ")}.`);
  const detail = isOver ? `over ${photo.name}` : `in a frame of ${height} by ${width}`;
  return { name: countText(count, "box", "boxes"), detail, parts: [frame, ...notes.map(note), save] };
}
