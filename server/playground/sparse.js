// Recognises a sparse tensor among named tensors, as coordinates or as CSR. The parts may be inconsistent.

/**
 * @import { Tensor } from "./tensor.js"
 *
 * @typedef {object} Sparse
 * @property {string} layout
 * @property {bigint[]} shape
 * @property {number} count
 * @property {(entry: number, axis: number) => number} coordinate
 * @property {Tensor} [values]
 * @property {Tensor[]} parts The tensors that it is made of.
 */

const MAX_RANK = 32;

/** The tensors that the daemon reads from a sparse file. */
export const SPARSE_PARTS = ["indices", "values", "shape"];

/** @param {Tensor[]} tensors All those of a file. */
export function isSparseFile(tensors) {
  const names = tensors.map(({ name }) => name);
  const hasOthers = names.some((name) => !SPARSE_PARTS.includes(name));
  return names.includes("indices") && names.includes("shape") && !hasOthers;
}

/**
 * The least shape that holds the coordinates.
 * @param {Tensor} indices
 */
function boundsOf({ shape: [, rank], data }) {
  const bounds = new Array(rank).fill(0n);
  for (let i = 0; i < data.length; i++) {
    if (data[i] >= bounds[i % rank]) bounds[i % rank] = BigInt(data[i]) + 1n;
  }
  return bounds;
}

/**
 * @param {Tensor} indices
 * @param {bigint[]} [shape]
 */
function fromCoordinates(indices, shape) {
  // With a shape, the coordinates may be flat.
  const rank = indices.shape[1] ?? shape?.length ?? 0;
  const count = indices.data.length / rank;
  const fits = indices.shape.length <= 2 && Number.isInteger(count) && rank === (shape?.length ?? rank);
  if (!fits || rank > MAX_RANK) return undefined;
  /** @type {Sparse["coordinate"]} */
  const coordinate = (entry, axis) => Number(indices.data[entry * rank + axis]);
  return { layout: "sparse", shape: shape ?? boundsOf(indices), count, coordinate };
}

/**
 * @param {Tensor} indptr
 * @param {Tensor} columns
 * @param {bigint[]} shape
 */
function fromCsr(indptr, columns, shape) {
  const rows = new Float64Array(columns.data.length);
  for (let entry = 0, row = -1; entry < rows.length; entry++) {
    while (indptr.data[row + 1] <= entry) row++;
    rows[entry] = row;
  }
  /** @type {Sparse["coordinate"]} */
  const coordinate = (entry, axis) => (axis === 0 ? rows[entry] : Number(columns.data[entry]));
  return { layout: "CSR", shape, count: rows.length, coordinate };
}

/**
 * @param {Tensor[]} tensors
 * @param {number[]} [indexedShape] The shape that `indices` points into, where no tensor gives it.
 * @returns {Sparse | undefined}
 */
export function findSparse(tensors, indexedShape) {
  const [indices, indptr, columns, sizes] = ["indices", "indptr", "columns", "shape"].map((name) =>
    tensors.find((tensor) => tensor.name === name && tensor.dtype.includes("int")),
  );
  const values = tensors.find(({ name, shape }) => name === "values" && shape.length === 1);
  const given = sizes?.data ?? indexedShape;
  const shape = given && given.length <= MAX_RANK ? Array.from(given, BigInt) : undefined;
  // With no shape, any third tensor shows that the two names mean something else, as in one_hot.
  const isPair = values && tensors.length === 2;
  let found;
  if (indptr && columns && shape?.length === 2) found = fromCsr(indptr, columns, shape);
  else if (indices && (shape || isPair)) found = fromCoordinates(indices, shape);
  const parts = [indices, indptr, columns, values, sizes].filter((part) => part !== undefined);
  return found && { ...found, parts, values: values?.data.length === found.count ? values : undefined };
}
