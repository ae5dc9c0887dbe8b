// From a tensor's elements to the pixels of a canvas.
import { axesOf } from "./heat-map.js";
import { Scale, maskColour } from "./scale.js";

/**
 * @import { Axis } from "./heat-map.js"
 * @import { Tensor } from "./tensor.js"
 * @typedef {{down: Axis, across: Axis, channels: Axis, others: Axis[]}} Layout
 */

// Browsers refuse a larger canvas.
const MAX_SIDE = 16384;
const MAX_AREA = 2 ** 27;
const MAX_CHANNELS = 4;
const MASK_OVER_PHOTO = 150;

/**
 * @param {number} height
 * @param {number} width
 */
export const fitsCanvas = (height, width) =>
  Math.min(height, width) >= 1 && Math.max(height, width) <= MAX_SIDE && height * width <= MAX_AREA;

/**
 * The axes of `[H,W]`, `[H,W,C]` or `[C,H,W]`, each of which may have a batch axis before it.
 * @param {Tensor} tensor
 * @param {boolean} [hasChannels] False for a mask.
 * @returns {Layout | undefined}
 */
export function layoutOf({ shape, data }, hasChannels = true) {
  if (shape.length < 2 || shape.length > 4 || data.length === 0) return undefined;
  const axes = axesOf(shape);
  let channels = { number: -1, size: 1, stride: 0, at: 0 };
  if (hasChannels && shape.length > 2) {
    const place = shape[shape.length - 1] <= MAX_CHANNELS ? -1 : -3;
    [channels] = axes.splice(place, 1);
    if (place === -3 && channels.size !== 1 && channels.size !== 3) return undefined;
  }
  const [down, across] = axes.splice(-2);
  if (!fitsCanvas(down.size, across.size)) return undefined;
  return { down, across, channels, others: axes.filter(({ size }) => size > 1) };
}

/**
 * The offset of a pixel's first channel, in the picture that the other axes choose.
 * @param {Layout} layout
 * @param {number} row
 * @param {number} column
 */
export const offsetOf = ({ down, across, others }, row, column) =>
  others.reduce((sum, axis) => sum + axis.at * axis.stride, row * down.stride + column * across.stride);

/**
 * The values that are black and white. Those of a normalised picture are its least and its greatest.
 * @param {Tensor} tensor
 */
export function levelsOf(tensor) {
  if (tensor.dtype === "uint8") return [0, 255];
  if (tensor.dtype === "uint16") return [0, 65535];
  const { low, high } = new Scale([tensor]);
  const [least, greatest] = [low, high].map((end) => Number(end?.value ?? 0));
  if (least >= 0 && greatest <= 1) return [0, 1];
  return [Math.min(least, 0), greatest];
}

/**
 * @param {Tensor} tensor
 * @param {Layout} layout
 */
export function pixelsOf(tensor, layout) {
  const { down, across, channels } = layout;
  const { data } = tensor;
  const [black, white] = levelsOf(tensor);
  const gain = 255 / (white - black);
  const colourStride = channels.size >= 3 ? channels.stride : 0;
  const alpha = channels.size % 2 ? 0 : (channels.size - 1) * channels.stride;
  const image = new ImageData(across.size, down.size);
  const bytes = image.data;
  for (let row = 0, to = 0; row < down.size; row++) {
    let from = offsetOf(layout, row, 0);
    for (let column = 0; column < across.size; column++, from += across.stride) {
      for (let i = 0; i < 3; i++) bytes[to++] = (Number(data[from + i * colourStride]) - black) * gain;
      bytes[to++] = alpha ? (Number(data[from + alpha]) - black) * gain : 255;
    }
  }
  return image;
}

/**
 * @param {Tensor} mask
 * @param {Layout} layout
 * @param {ImageData} [photo] One of the same size, which is tinted in place.
 */
export function maskPixelsOf({ data }, layout, photo) {
  const image = photo ?? new ImageData(layout.across.size, layout.down.size);
  const bytes = image.data;
  const share = photo ? MASK_OVER_PHOTO / 255 : 1;
  const start = offsetOf(layout, 0, 0);
  for (let to = 0; to < bytes.length; to += 4) {
    const colour = maskColour(data[start + to / 4]);
    if (!colour) continue;
    for (let i = 0; i < 3; i++) bytes[to + i] += (colour[i] - bytes[to + i]) * share;
    bytes[to + 3] = 255;
  }
  return image;
}
