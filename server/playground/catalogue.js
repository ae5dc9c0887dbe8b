// The ops and pipelines that the daemon serves.
import { send } from "./api.js";
import { itemsOf, memberOf, membersOf } from "./json-text.js";

/**
 * @typedef {object} Argument
 * @property {string} name
 * @property {"tensor" | "tensors" | "integer" | "integers" | "number" | "numbers" | "boolean" | "word" | "dtype"} kind
 * @property {boolean} required
 * @property {string} summary
 * @property {string[]} [choices]
 * @property {string} [default] As JSON.
 *
 * @typedef {object} Op
 * @property {string} name
 * @property {string} family
 * @property {string[]} [other_names] In ONNX and NumPy.
 * @property {string} summary
 * @property {Argument[]} arguments
 * @property {{op: string}[]} [steps] Only a pipeline has them.
 * @property {Map<string, string>} example The JSON of each argument.
 */

/** @returns {Promise<Op[]>} */
export async function loadOps() {
  const reply = await send("v1/ops");
  return itemsOf(memberOf(await reply.text(), "ops")).map((op) => ({
    ...JSON.parse(op),
    arguments: itemsOf(memberOf(op, "arguments")).map((argument) => ({
      ...JSON.parse(argument),
      default: membersOf(argument).get("default"),
    })),
    example: membersOf(memberOf(memberOf(op, "example"), "request")),
  }));
}
