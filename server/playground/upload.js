// The user's files: choosing, dropping and reading them.
import { decode } from "./api.js";
import { ask, find, make, options } from "./dom.js";
import { Problem } from "./problem.js";
import { DTYPES } from "./tensor.js";

/**
 * @typedef {object} Upload
 * @property {File} file Calls send it as it is.
 * @property {Record<string, string>} headers Those that describe raw bytes.
 * @property {import("./tensor.js").Tensor[]} tensors What the daemon read from it.
 */

const UNREADABLE = ["malformed_body", "unsupported_format"];

find("select", "raw-dtype").append(...options(DTYPES));
find("select", "raw-dtype").value = "float32";

/**
 * Where the daemon cannot tell the format, the user may describe the file as raw bytes.
 * @param {File} file
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Upload>}
 */
export async function readUpload(file, headers = {}) {
  try {
    // A slice has no media type, so only the bytes decide, as they will in a form.
    return { file, headers, tensors: await decode(file.slice(), { headers }) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    error.message = `${file.name}: ${error.message}`;
    find("p", "raw-problem").textContent = error.message;
    if (!UNREADABLE.includes(error.code ?? "") || !(await ask(find("dialog", "raw-dialog")))) throw error;
    return readUpload(file, {
      "Tensor-Dtype": find("select", "raw-dtype").value,
      "Tensor-Shape": find("input", "raw-shape").value.replaceAll(" ", ""),
    });
  }
}

/** @param {(files: File[]) => void} onChosen */
export function chooseFiles(onChosen) {
  const input = make("input", { type: "file", multiple: true });
  input.addEventListener("change", () => onChosen([...(input.files ?? [])]));
  input.click();
}

/**
 * Of nested targets, the innermost takes the drop.
 * @param {HTMLElement} target
 * @param {(files: File[]) => void} onDropped
 */
export function acceptDrops(target, onDropped) {
  /** @param {DragEvent} event */
  const handle = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    target.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") onDropped([...event.dataTransfer.files]);
  };
  target.addEventListener("dragover", handle);
  target.addEventListener("dragleave", handle);
  target.addEventListener("drop", handle);
}
