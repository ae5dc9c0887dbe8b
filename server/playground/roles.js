// What a tensor means, judged by its name, dtype and shape and by the op's signature.
import { fitsGrid } from "./grid.js";
import { layoutOf } from "./pixels.js";

/**
 * @import { Tensor } from "./tensor.js"
 *
 * @typedef {{name: string, results?: {name: string, dtypes?: string[]}[]}} Op
 * @typedef {"values" | "plain" | "classes" | "picture" | "other"} Role Only values share the colour scale.
 *   Plain are positions, counts and settings.
 */

const POSITIONS = /^(.+_)?(indices|index|boxes)$|^(indptr|columns|offsets|shape|rois|first_invalid)$/;
const COUNTS = /^(counts|areas|image_size)$/;
const SETTINGS = /^(depth|mean|std|threshold|.+_scale|.+_zero_point)$/;
const CLASSES = /^(.+_)?(mask|class|classes|labels)$/;
const INDEX_DTYPES = ["int32", "int64"];
const LEAST_MAP_SIDE = 16;

/**
 * Whether the op gives this result as an index whatever its inputs hold, as argmax does.
 * @param {Op} op
 * @param {string} name
 */
function givesIndex({ results }, name) {
  return results?.find((each) => each.name === name)?.dtypes?.every((dtype) => INDEX_DTYPES.includes(dtype));
}

/**
 * @param {Tensor} tensor
 * @param {object} context
 * @param {Op} [context.resultOf]
 * @param {boolean} context.isPhoto Whether it came from an image file.
 * @param {boolean} context.hasPhoto Whether any input of the call did.
 * @returns {Role}
 */
export function roleOf(tensor, { resultOf, isPhoto, hasPhoto }) {
  const { name, dtype, shape } = tensor;
  const layout = layoutOf(tensor);
  if (isPhoto && layout) return "picture";
  if (dtype === "bool" || dtype === "string") return "other";
  if (CLASSES.test(name) && dtype.includes("int")) return "classes";
  if ([POSITIONS, COUNTS, SETTINGS].some((names) => names.test(name))) return "plain";
  if (resultOf && givesIndex(resultOf, name)) {
    const isMap = shape.length > 1 && shape.slice(-2).every((size) => size >= LEAST_MAP_SIDE);
    return isMap ? "classes" : "plain";
  }
  if (!layout || fitsGrid(tensor)) return "values";
  // Any matrix could be a grey picture, and any three columns its colours, so those need more of a sign.
  const isColour = layout.channels.size >= 3;
  const isModelInput =
    isColour && layout.channels.number === 1 && shape.length === 4 && dtype.includes("float");
  const isLikely = dtype === "uint8" ? isColour || hasPhoto : isModelInput || (isColour && hasPhoto);
  return isLikely ? "picture" : "values";
}
