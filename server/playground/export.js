// Downloading the result, and copying the call.
import { blame } from "./blame.js";
import { callOf, sendCall } from "./call.js";
import { find, make, options } from "./dom.js";
import { showProblem } from "./problem.js";
import { showProgress } from "./progress.js";
import { asCurl, asPython, pathsOf } from "./snippets.js";
import { token } from "./token.js";

/**
 * @import { Call } from "./call.js"
 * @import { Form } from "./form.js"
 */

/** @type {Record<string, string>} */
const EXTENSIONS = {
  json: "json",
  npy: "npy",
  npz: "npz",
  safetensors: "safetensors",
  scipy: "npz",
  mtx: "mtx",
  png: "png",
  jpeg: "jpg",
  raw: "bin",
};
const KEEP_DOWNLOAD_MS = 60000;

const format = find("select", "format");
const which = find("select", "which");
const status = find("span", "export-status");
const error = find("div", "export-error");
const snippet = find("pre", "snippet");
const advice = find("p", "snippet-advice");
const downloadButton = find("button", "download");

/** @param {Form} form */
const chosenCall = (form) =>
  callOf(form, { format: format.value, ...(which.value && { results: which.value }) });

/**
 * A name for the result that no input has, since an earlier result may be one. Some file systems ignore case.
 * @param {Form} form
 */
function fileName({ op, uploads }) {
  const stem = `${op.name.replace(/\.onnx$/i, "").replace(/^\W|[^\w.-]/g, "_")}-result`;
  const taken = uploads.map(({ file }) => file.name.toLowerCase().replace(/\.part$/, ""));
  for (let number = 1; ; number++) {
    const name = `${stem}${number > 1 ? `-${number}` : ""}.${EXTENSIONS[format.value]}`;
    if (!taken.includes(name.toLowerCase())) return name;
  }
}

/** @param {boolean} isAllowed False while the form is not what the user has asked for. */
export function allowExport(isAllowed) {
  find("fieldset", "export").disabled = !isAllowed;
}

export function clearExport() {
  status.replaceChildren();
  error.replaceChildren();
  advice.replaceChildren();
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
  if (downloadButton.ariaBusy === "true") return;
  downloadButton.ariaBusy = "true";
  const done = showProgress(`Preparing ${name}…`);
  try {
    const reply = await sendCall(chosenCall(form));
    const href = URL.createObjectURL(await reply.blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
    const [dtype, shape] = ["Tensor-Dtype", "Tensor-Shape"].map((header) => reply.headers.get(header));
    status.textContent = dtype ? `${name} holds ${dtype} of shape ${shape}.` : "";
  } catch (problem) {
    blame(form, problem);
    showProblem(error, problem);
  } finally {
    downloadButton.ariaBusy = "false";
    done();
  }
}

/**
 * What the user must do before the copied call works.
 * @param {Call} call
 */
function adviceOn(call) {
  const placeholders = pathsOf(call).flatMap((path, i) =>
    path.includes("/") ? [`${path.split("/")[0]} (for ${call.files[i][0]})`] : [],
  );
  return [
    call.files.length && "Run it in the folder that holds your files.",
    placeholders.length &&
      `Some files share a name, and a browser does not tell their folders: replace ${placeholders.join(" and ")}.`,
    token && "Set the environment variable TOKEN to your token first.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {Form} form
 * @param {typeof asCurl} write
 */
async function copy(form, write) {
  clearExport();
  let call;
  try {
    call = chosenCall(form);
  } catch (problem) {
    blame(form, problem);
    return showProblem(error, problem);
  }
  const output = format.value === "json" ? undefined : fileName(form);
  const text = write(call, { url: new URL(call.path, location.href).href, needsToken: token !== "", output });
  snippet.textContent = text;
  snippet.hidden = false;
  advice.textContent = adviceOn(call);
  snippet.scrollIntoView({ block: "nearest" });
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
  downloadButton.addEventListener("click", () => download(currentForm()));
  find("button", "curl").addEventListener("click", () => copy(currentForm(), asCurl));
  find("button", "python").addEventListener("click", () => copy(currentForm(), asPython));
}
