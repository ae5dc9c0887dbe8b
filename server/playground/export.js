// Downloading the result, and copying the call.
import { callOf, sendCall } from "./call.js";
import { find, make, options } from "./dom.js";
import { showProblem } from "./problem.js";
import { asCurl, asPython } from "./snippets.js";
import { token } from "./token.js";

/** @import { Form } from "./form.js" */

/** @type {Record<string, string>} */
const EXTENSIONS = {
  json: "json",
  npy: "npy",
  npz: "npz",
  safetensors: "safetensors",
  scipy: "npz",
  mtx: "mtx",
  raw: "bin",
};
const KEEP_DOWNLOAD_MS = 60000;

const format = find("select", "format");
const which = find("select", "which");
const status = find("span", "export-status");
const error = find("div", "export-error");
const snippet = find("pre", "snippet");

/** @param {Form} form */
const chosenCall = (form) =>
  callOf(form, { format: format.value, ...(which.value && { results: which.value }) });

/** @param {Form} form */
const fileName = (form) => `${form.op.name}-result.${EXTENSIONS[format.value]}`;

export function clearExport() {
  status.replaceChildren();
  error.replaceChildren();
  snippet.hidden = true;
}

/** @param {string[]} names The results that the user may choose among. */
export function offerResults(names) {
  const chosen = which.value;
  which.replaceChildren(new Option("all results", ""), ...options(names));
  which.hidden = names.length < 2;
  which.value = !which.hidden && names.includes(chosen) ? chosen : "";
}

/** @param {Form} form */
async function download(form) {
  clearExport();
  const name = fileName(form);
  try {
    const reply = await sendCall(chosenCall(form));
    const href = URL.createObjectURL(await reply.blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
    const [dtype, shape] = ["Tensor-Dtype", "Tensor-Shape"].map((header) => reply.headers.get(header));
    status.textContent = dtype ? `${name} holds ${dtype} of shape ${shape}.` : "";
  } catch (problem) {
    showProblem(error, problem);
  }
}

/**
 * @param {Form} form
 * @param {typeof asCurl} write
 */
async function copy(form, write) {
  clearExport();
  const call = chosenCall(form);
  const output = format.value === "json" ? undefined : fileName(form);
  const text = write(call, { url: new URL(call.path, location.href).href, needsToken: token !== "", output });
  snippet.textContent = text;
  snippet.hidden = false;
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied.";
  } catch {
    // Only localhost and HTTPS pages have navigator.clipboard.
    getSelection()?.selectAllChildren(snippet);
    status.textContent = document.execCommand("copy") ? "Copied." : "Copy the selected text.";
  }
}

/** @param {() => Form} currentForm */
export function startExport(currentForm) {
  format.append(...options(Object.keys(EXTENSIONS)));
  format.addEventListener("input", clearExport);
  which.addEventListener("input", clearExport);
  find("button", "download").addEventListener("click", () => download(currentForm()));
  find("button", "curl").addEventListener("click", () => copy(currentForm(), asCurl));
  find("button", "python").addEventListener("click", () => copy(currentForm(), asPython));
}
