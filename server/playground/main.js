// Connects the parts of the page.
import { loadOps } from "./catalogue.js";
import { find, make } from "./dom.js";
import { draftName, restoreDraft, saveDraft, savedGraph, startDrafts } from "./drafts.js";
import { startExport } from "./export.js";
import { Form } from "./form.js";
import { isGraph, readGraph } from "./graph.js";
import { startOpList } from "./op-list.js";
import { placeFiles } from "./place-files.js";
import { awaitFiles, invalidate, invite, refuse, revealResults, run, showError } from "./run.js";
import { showSteps } from "./steps.js";
import { UnreadableFile, acceptDrops, chooseFiles, describeAsRaw } from "./upload.js";

/**
 * @import { Op } from "./catalogue.js"
 * @import { Field } from "./field.js"
 * @import { FormOp } from "./form.js"
 */

/** @type {Op[]} */
let ops = [];
/** @type {Form} */
let form;
/**
 * Each form that has been shown, as the user left it.
 * @type {Map<string, Form>}
 */
const forms = new Map();

function onEdit() {
  saveDraft(form);
  if (!form.openings) invalidate();
}

async function runAndReveal() {
  // Files that are being read start a run themselves.
  if (form.openings) return;
  await run(form);
  revealResults();
}

/**
 * Lets `fill` change the form, and runs it unless more files follow.
 * @param {() => Promise<void>} fill
 * @param {() => void} [retry] For after a file has been described as raw bytes.
 */
async function fillAndRun(fill, retry) {
  const filled = form;
  awaitFiles();
  try {
    await filled.inTurn(fill);
  } catch (problem) {
    if (filled !== form || form.openings) return;
    form.show();
    refuse(problem);
    if (!(problem instanceof UnreadableFile && retry)) return;
    // Raw bytes can look like any format.
    const onclick = async () => (await describeAsRaw(problem)) && retry();
    find("div", "error").append(make("button", { onclick }, "Read as raw bytes…"));
    return;
  }
  if (filled !== form || form.openings) return;
  form.show();
  if (form.lacking.length) invite(form);
  else await run(form);
}

/** @param {File} file */
async function openGraph(file) {
  const op = await readGraph(file);
  // The graph gets its own entry in the history, so Back returns to the op.
  history[form.op.graph ? "replaceState" : "pushState"]({ isGraph: true }, "", "#");
  showForm(newForm(op));
  saveDraft(form);
}

/**
 * @param {File[]} files
 * @param {Field} [target]
 */
async function openFiles(files, target) {
  const graph = files.find(isGraph);
  const others = files.filter((file) => file !== graph);
  if (graph) {
    awaitFiles();
    try {
      await openGraph(graph);
    } catch (problem) {
      return refuse(problem);
    }
  }
  const opened = form;
  const field = graph ? undefined : target;
  const place = async () => {
    await placeFiles(opened, others, field);
    if (forms.get(draftName(opened.op)) === opened) saveDraft(opened);
  };
  await fillAndRun(place, () => openFiles(others, field));
  if (opened === form) revealResults();
}

/** @param {FormOp} op */
function newForm(op) {
  const made = new Form(op, { onFiles: openFiles, onEdit });
  forms.set(draftName(op), made);
  return made;
}

/** @param {Form} shown */
function showForm(shown) {
  form = shown;
  const { op } = form;
  document.title = `${op.name} · tensord`;
  find("h1", "name").textContent = op.name;
  find("p", "summary").textContent = op.summary;
  showSteps(op, ops);
  if (op.graph) find("div", "ops").querySelector("[aria-current=true]")?.removeAttribute("aria-current");
  form.show();
  find("button", "add").hidden = !form.variadic;
  find("form", "form").hidden = false;
}

/** @param {FormOp} op */
function showOp(op) {
  const known = forms.get(draftName(op));
  const shown = known ?? newForm(op);
  const restored = known ? Promise.resolve() : restoreDraft(shown);
  showForm(shown);
  fillAndRun(() => restored);
}

/** @param {Op} op The one that the URL names, which stands in where the history's entry is that of a graph. */
async function onChosen(op) {
  if (!history.state?.isGraph) return showOp(op);
  const known = [...forms.values()].find((each) => each.op.graph)?.op;
  showOp(known ?? (await savedGraph().catch(() => op)));
}

function reset() {
  saveDraft(newForm(form.op));
  showOp(form.op);
}

function addTensor() {
  const field = form.addTensor();
  form.show();
  field.control.focus();
}

function listen() {
  find("form", "form").addEventListener("submit", (event) => {
    event.preventDefault();
    runAndReveal();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    runAndReveal();
  });
  find("button", "open").addEventListener("click", () => chooseFiles(openFiles));
  find("button", "add").addEventListener("click", addTensor);
  find("button", "reset").addEventListener("click", reset);
  acceptDrops(document.body, openFiles);
  startExport(() => form);
  startDrafts();
}

async function start() {
  try {
    ops = await loadOps();
    startOpList(ops, onChosen);
    listen();
  } catch (problem) {
    showError(problem);
    find("div", "error").append(make("button", { onclick: start }, "Try again"));
  }
}

start();
