// Connects the parts of the page.
import { loadOps } from "./catalogue.js";
import { find, make } from "./dom.js";
import { startExport } from "./export.js";
import { Form } from "./form.js";
import { startOpList } from "./op-list.js";
import { placeFiles } from "./place-files.js";
import { invalidate, run, showError } from "./run.js";
import { acceptDrops, chooseFiles } from "./upload.js";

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
  run(form);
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
