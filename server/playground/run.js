// Runs the form's call, and shows what came of it.
import { askForTensors, decode, tensorsOf } from "./api.js";
import { callOf, sendCall } from "./call.js";
import { find, make } from "./dom.js";
import { clearExport, offerResults } from "./export.js";
import { draw } from "./figures.js";
import { Problem, showProblem } from "./problem.js";

/**
 * @import { Field } from "./field.js"
 * @import { Form } from "./form.js"
 * @import { Tensor } from "./tensor.js"
 */

const drawing = find("div", "drawing");
const errorBox = find("div", "error");
const invitation = find("p", "invitation");
let running = new AbortController();

/**
 * Drops the call under way, whose outcome would no longer match the form.
 * @param {"stale" | "running"} [state]
 */
export function invalidate(state = "stale") {
  running.abort();
  running = new AbortController();
  drawing.dataset.state = state;
  clearExport();
}

/**
 * A field's tensor, if it is one to draw. Read alone, a field's text also gives errors whose offsets count within it.
 * @param {Field} field
 * @param {boolean} isSparse Whether `shape` belongs to a sparse tensor.
 * @param {AbortSignal} signal
 * @returns {Promise<{field: Field, tensor?: Tensor, problem?: unknown}>}
 */
async function readField(field, isSparse, signal) {
  const { name, source, json } = field;
  if (!(field.isTensor || (isSparse && name === "shape"))) return { field };
  if (source) return { field, tensor: { ...source.tensor, name } };
  if (!json || json === "null") return { field };
  return decode(json, { signal }).then(
    ([tensor]) => ({ field, tensor: { ...tensor, name } }),
    (problem) => ({ field, problem }),
  );
}

/**
 * @param {Form} form
 * @param {AbortSignal} signal
 * @returns {Promise<{results: Tensor[], timings: string[][], problem?: unknown}>}
 */
async function callOp(form, signal) {
  const began = performance.now();
  try {
    const reply = await askForTensors((format) => sendCall(callOf(form, { format }), signal));
    const results = await tensorsOf(reply);
    const phases = [...(reply.headers.get("Server-Timing") ?? "").matchAll(/(\w+);dur=([\d.]+)/g)];
    const timings = [
      ...phases.map((phase) => phase.slice(1)),
      ["round trip", (performance.now() - began).toFixed(1)],
    ];
    return { results, timings };
  } catch (problem) {
    return { results: [], timings: [], problem };
  }
}

/** @param {unknown} problem */
export function showError(problem) {
  showProblem(errorBox, problem);
  errorBox.scrollIntoView({ block: "nearest" });
}

/** Stands in for a run that could only fail, as there is no example to send. */
export function invite() {
  invalidate();
  errorBox.replaceChildren();
  find("section", "view").hidden = true;
  invitation.hidden = false;
}

/** @param {Form} form */
export async function run(form) {
  invalidate("running");
  invitation.hidden = true;
  const { signal } = running;
  const isSparse = Boolean(form.field("indices") ?? form.field("indptr"));
  const { results, timings, problem } = await callOp(form, signal);
  if (signal.aborted) return;
  const isRefused = problem instanceof Problem && problem.status === 401;
  const inputs = isRefused
    ? []
    : await Promise.all(form.fields.map((field) => readField(field, isSparse, signal)));
  if (signal.aborted) return;

  const isMalformed = problem instanceof Problem && problem.code === "malformed_body";
  const culprit = isMalformed ? inputs.find((input) => input.problem) : undefined;
  if (culprit?.problem instanceof Problem)
    culprit.problem.message = `${culprit.field.name}: ${culprit.problem.message}`;
  for (const field of form.fields) field.control.ariaInvalid = String(field === culprit?.field);
  const tensors = inputs.flatMap(({ tensor }) => tensor ?? []);
  draw(tensors, results, form);
  offerResults(results.map(({ name }) => name));
  find("p", "timings").replaceChildren(
    ...timings.map(([phase, ms]) => make("span", {}, `${phase} `, make("b", {}, `${ms} ms`))),
  );
  find("section", "view").hidden = false;
  errorBox.replaceChildren();
  if (problem) showError(culprit?.problem ?? problem);
  drawing.dataset.state = problem ? "failed" : "done";
}
