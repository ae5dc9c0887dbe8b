// Runs the form's call, and shows what came of it.
import { ACCEPT_TENSORS, decode, tensorsOf } from "./api.js";
import { blame } from "./blame.js";
import { callOf, sendCall } from "./call.js";
import { find, make } from "./dom.js";
import { allowExport, clearExport, offerResults } from "./export.js";
import { draw } from "./figures.js";
import { Problem, showProblem } from "./problem.js";
import { showProgress } from "./progress.js";

/**
 * @import { Field } from "./field.js"
 * @import { Form } from "./form.js"
 * @import { Tensor } from "./tensor.js"
 */

const LEAST_SEEN_PIXELS = 120;
const drawing = find("div", "drawing");
const errorBox = find("div", "error");
const invitation = find("p", "invitation");
const view = find("section", "view");
const list = new Intl.ListFormat("en-GB");
let running = new AbortController();
let endProgress = () => {};

/**
 * Drops the call under way, whose outcome would no longer match the form.
 * @param {string} [activity] What the page does instead.
 */
export function invalidate(activity) {
  running.abort();
  running = new AbortController();
  drawing.dataset.state = activity ? "running" : "stale";
  endProgress();
  if (activity) endProgress = showProgress(activity);
  clearExport();
}

/** Until the files are in their fields, a download would be of what they replace. */
export function awaitFiles() {
  invalidate("Reading…");
  allowExport(false);
}

/**
 * A field's tensor, if it is one to draw. Read alone, a field's text also shows whether it is the one at fault.
 * @param {Field} field
 * @param {boolean} isSparse Whether `shape` belongs to a sparse tensor.
 * @param {AbortSignal} signal
 * @returns {Promise<{field: Field, tensor?: Tensor, problem?: unknown}>}
 */
async function readField(field, isSparse, signal) {
  const { name, source, json } = field;
  if (!(field.isTensor || (isSparse && name === "shape"))) return { field };
  if (source) return { field, tensor: { ...source.tensor, name } };
  if (!json || json === "null" || field.mistake) return { field };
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
    const reply = await sendCall(callOf(form), { signal, headers: ACCEPT_TENSORS });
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
}

/** Leaves no earlier result that could pass for the one asked for. */
function clearView() {
  invalidate();
  errorBox.replaceChildren();
  view.hidden = true;
  invitation.hidden = true;
}

/** @param {unknown} problem Why a file could not be opened. */
export function refuse(problem) {
  clearView();
  showError(problem);
}

/** @param {Field[]} fields */
const namesOf = (fields) => list.format(fields.map(({ name }) => name));

/**
 * Stands in for a run that could only fail, as a required field is empty.
 * @param {Form} form
 */
export function invite({ op, lacking }) {
  clearView();
  const opening = op.example.size || op.graph ? "" : "This pipeline has no example. ";
  const them = lacking.length > 1 ? "them" : "it";
  invitation.textContent = `${opening}Fill in ${namesOf(lacking)} or drop a file on ${them}, then press Run.`;
  invitation.hidden = false;
}

/** @param {Form} form */
function tellOfExample({ fields }) {
  const left = fields.filter(({ isExample }) => isExample);
  const notice = find("p", "from-example");
  notice.textContent = `Still from the example: ${namesOf(left)}.`;
  notice.hidden = !left.length || fields.every(({ isExample, isEmpty }) => isExample || isEmpty);
}

/** Below the form on a phone, or below large inputs, the results are out of sight. */
export function revealResults() {
  if (!invitation.hidden) invitation.scrollIntoView({ block: "nearest" });
  if (drawing.dataset.state !== "done") return;
  const isHidden = find("div", "results").getBoundingClientRect().top > innerHeight - LEAST_SEEN_PIXELS;
  if (isHidden) find("h2", "results-title").scrollIntoView();
}

/** @param {Form} form */
export async function run(form) {
  invalidate("Running…");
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
  blame(form, problem, isMalformed ? inputs.find((input) => input.problem)?.field : undefined);
  const tensors = inputs.flatMap(({ tensor }) => tensor ?? []);
  draw(tensors, results, form);
  offerResults(results.map(({ name }) => name));
  find("p", "timings").replaceChildren(
    ...timings.map(([phase, ms]) => make("span", {}, `${phase} `, make("b", {}, `${ms} ms`))),
  );
  tellOfExample(form);
  allowExport(true);
  endProgress();
  view.hidden = false;
  errorBox.replaceChildren();
  if (problem) showError(problem);
  drawing.dataset.state = problem ? "failed" : "done";
}
