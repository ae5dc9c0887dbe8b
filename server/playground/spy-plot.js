// A sparse tensor as a picture of where its entries are. The last axis runs across, and all others down.
import { make, note } from "./dom.js";
import { Raster } from "./raster.js";
import { countText } from "./value-text.js";

/**
 * @import { Scale } from "./scale.js"
 * @import { Sparse } from "./sparse.js"
 */

// For a stored zero, and for an entry with no value.
const GREY = [130, 138, 150];

/**
 * Puts the entries on the raster, and counts those that lie outside the shape.
 * @param {Sparse} sparse
 * @param {number[]} sizes
 * @param {Raster} raster
 */
function putEntries({ count, coordinate, values }, sizes, raster) {
  const last = sizes.length - 1;
  let outside = 0;
  for (let entry = 0; entry < count; entry++) {
    let row = 0;
    let isInside = true;
    for (let axis = 0; axis <= last; axis++) {
      const at = coordinate(entry, axis);
      // Beyond 2^53 the last position rounds to the size itself.
      isInside &&= at >= 0 && at <= sizes[axis] - 1;
      if (axis < last) row = row * sizes[axis] + at;
    }
    if (isInside) raster.put(row, coordinate(entry, last), values?.data[entry] ?? 0);
    else outside++;
  }
  return outside;
}

/**
 * @param {Sparse} sparse
 * @param {Scale} scale
 */
export function drawSpyPlot(sparse, scale) {
  const sizes = sparse.shape.map(Number);
  const rows = sizes.slice(0, -1).reduce((a, b) => a * b, 1);
  if (sizes.some((size) => size < 1)) return note("The shape holds no elements.");
  if (rows > 1e300) return note("The shape is too large to draw.");
  const raster = new Raster(rows, sizes[sizes.length - 1], "Spy plot");
  const facts = [countText(sparse.count, "entry", "entries")];
  const putAll = () => {
    const outside = putEntries(sparse, sizes, raster);
    if (outside) facts.push(`${outside.toLocaleString("en")} outside the shape`);
  };
  raster.paint(putAll, (value) => scale.colourOf(value) ?? GREY);
  if (sizes.length > 2) facts.push(`axes 0 to ${sizes.length - 2} run down`);
  return make("div", { className: "spy-plot" }, raster.element, note(facts.join(", ")));
}
