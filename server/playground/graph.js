// An ONNX file as an op. Only its inputs are read here, to make the form; the daemon reads and judges the rest.
import { Problem } from "./problem.js";

/**
 * @import { Argument } from "./field.js"
 * @import { FormOp } from "./form.js"
 *
 * @typedef {Uint8Array | bigint} Value
 */

// Numbers from onnx.proto.
const MODEL = { graph: 7 };
const GRAPH = { initializer: 5, input: 11 };
const TENSOR = { name: 8 };
const PORT = { name: 1, type: 2, summary: 3 };
const TYPE = { tensor: 1, dtype: 1, shape: 2 };
const SHAPE = { axis: 1, size: 1, label: 2 };
const DTYPES =
  "- float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 - - bfloat16".split(
    " ",
  );

/** @param {File} file */
export const isGraph = (file) => /\.onnx$/i.test(file.name);

/**
 * The values of one field of a protobuf message.
 * @param {Value | undefined} message
 * @param {number} wanted
 */
function valuesOf(message, wanted) {
  if (!(message instanceof Uint8Array)) return [];
  let at = 0;
  const take = (/** @type {number} */ size) => {
    if (!(size >= 0 && at + size <= message.length)) throw new RangeError("it is damaged or cut off");
    return message.subarray(at, (at += size));
  };
  const varint = () => {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const [byte] = take(1);
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) break;
    }
    return BigInt.asIntN(64, value);
  };
  /** @type {Value[]} */
  const values = [];
  while (at < message.length) {
    const tag = Number(varint());
    const wire = tag & 7;
    const value = wire === 0 ? varint() : take(wire === 2 ? Number(varint()) : ({ 1: 8, 5: 4 }[wire] ?? NaN));
    if (tag >> 3 === wanted) values.push(value);
  }
  return values;
}

/**
 * @param {Value | undefined} message
 * @param {number} field
 */
const valueOf = (message, field) => valuesOf(message, field).at(-1);

/** @param {Value} [value] */
const textOf = (value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : "");

/** @param {Value} axis */
function sizeOf(axis) {
  const size = valueOf(axis, SHAPE.size);
  return typeof size === "bigint" && size >= 0n ? Number(size) : textOf(valueOf(axis, SHAPE.label)) || null;
}

/**
 * @param {Value} input
 * @param {Set<string>} initialized
 * @returns {Argument}
 */
function argumentOf(input, initialized) {
  const name = textOf(valueOf(input, PORT.name));
  const type = valueOf(valueOf(input, PORT.type), TYPE.tensor);
  const dtype = DTYPES[Number(valueOf(type, TYPE.dtype))] ?? "-";
  const shape = valueOf(type, TYPE.shape);
  return {
    name,
    kind: "tensor",
    required: !initialized.has(name),
    summary: textOf(valueOf(input, PORT.summary)),
    dtypes: dtype === "-" ? undefined : [dtype],
    shape: shape ? valuesOf(shape, SHAPE.axis).map(sizeOf) : undefined,
  };
}

/**
 * @param {File} file
 * @returns {Promise<FormOp>}
 */
export async function readGraph(file) {
  try {
    const graph = valueOf(new Uint8Array(await file.arrayBuffer()), MODEL.graph);
    if (!graph) throw new RangeError("it holds no graph");
    const initialized = new Set(
      valuesOf(graph, GRAPH.initializer).map((tensor) => textOf(valueOf(tensor, TENSOR.name))),
    );
    return {
      name: file.name,
      summary: "An ONNX graph. Each call sends the file with its inputs.",
      arguments: valuesOf(graph, GRAPH.input).map((input) => argumentOf(input, initialized)),
      example: new Map(),
      graph: { file, headers: {}, tensors: [], isPhoto: false },
    };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Problem(`${file.name} cannot be read as an ONNX file: ${error.message}.`);
  }
}
