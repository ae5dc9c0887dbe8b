// A pipeline's steps, in order.
import { find, make } from "./dom.js";

/**
 * @import { Op } from "./catalogue.js"
 *
 * @typedef {{name?: string, op?: string, pipeline?: string, model?: string, optional?: boolean, note?: string}} Step
 */

const MAX_UNFOLDED = 8;

/**
 * @param {Step} step
 * @param {Op[]} ops
 * @returns {HTMLElement}
 */
function itemOf({ name, op, pipeline, model, optional, note }, ops) {
  const called = op ?? pipeline ?? model ?? "";
  const served = model ? undefined : ops.find((each) => each.name === called);
  const kind = [optional && "optional", pipeline && "pipeline", model && "model"].filter(Boolean).join(" ");
  return make(
    "li",
    { title: note ?? served?.summary ?? "" },
    name ? make("small", {}, `${name} = `) : "",
    served ? make("a", { href: `#${called}` }, called) : called,
    kind ? make("small", {}, ` (${kind})`) : "",
    pipeline && served?.steps ? listOf(served.steps, ops) : "",
  );
}

/**
 * @param {Step[]} steps
 * @param {Op[]} ops
 */
const listOf = (steps, ops) => make("ol", {}, ...steps.map((step) => itemOf(step, ops)));

/**
 * @param {Pick<Op, "steps">} op
 * @param {Op[]} ops Where to find the steps of the pipelines that it calls.
 */
export function showSteps({ steps = [] }, ops) {
  const details = find("details", "steps");
  const summary = make("summary", {}, `A pipeline of ${steps.length} step${steps.length === 1 ? "" : "s"}`);
  details.replaceChildren(summary, listOf(steps, ops));
  details.hidden = !steps.length;
  details.open = details.querySelectorAll("li").length <= MAX_UNFOLDED;
}
