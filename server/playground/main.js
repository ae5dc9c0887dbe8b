// Connects the parts of the page.
import { loadOps } from "./catalogue.js";
import { find, make } from "./dom.js";
import { startExport } from "./export.js";
import { Form } from "./form.js";
import { startOpList } from "./op-list.js";
import { placeFiles } from "./place-files.js";
import { invalidate, invite, run, showError } from "./run.js";
import { UnreadableFile, acceptDrops, chooseFiles, describeAsRaw } from "./upload.js";

/**
 * @import { Op } from "./catalogue.js"
 * @import { Field } from "./field.js"
 */

/** @type {Form} */
let form;

/**
 * @param {File[]} files
 * @param {Field} [target]
 */
async function openFiles(files, target) {
  const opened = form;
  invalidate("running");
  try {
    await placeFiles(opened, files, target);
    if (opened === form) await run(form);
  } catch (problem) {
    if (opened !== form) return;
    invalidate();
    showError(problem);
    if (!(problem instanceof UnreadableFile)) return;
    // Raw bytes can look like any format.
    const onclick = async () => (await describeAsRaw(problem)) && openFiles(files, target);
    find("div", "error").append(make("button", { onclick }, "Read as raw bytes…"));
  }
}

/** @param {Op} op */
function showOp(op) {
  document.title = `${op.name} · tensord`;
  find("h1", "name").textContent = op.name;
  find("p", "summary").textContent = op.summary;
  find("p", "steps").textContent = op.steps ? `Pipeline: ${op.steps.map((step) => step.op).join(" → ")}` : "";
  form = new Form(op, { onFiles: openFiles, onEdit: invalidate });
  find("button", "add").hidden = !form.variadic;
  find("form", "form").hidden = false;
  if (op.example.size || !op.arguments.some(({ required }) => required)) run(form);
  else invite();
}

function listen() {
  find("form", "form").addEventListener("submit", (event) => {
    event.preventDefault();
    run(form);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run(form);
  });
  find("button", "open").addEventListener("click", () => chooseFiles(openFiles));
  find("button", "add").addEventListener("click", () => form.addTensor().control.focus());
  find("button", "reset").addEventListener("click", () => showOp(form.op));
  acceptDrops(document.body, openFiles);
  startExport(() => form);
}

async function start() {
  try {
    startOpList(await loadOps(), showOp);
    listen();
  } catch (problem) {
    showError(problem);
    find("div", "error").append(make("button", { onclick: start }, "Try again"));
  }
}

start();
