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
 * @property {boolean} isPhoto Whether it is an image file, whose one tensor is then uint8 [H, W, 3].
 */

const UNREADABLE = ["malformed_body", "unsupported_format"];
// Its code does not tell this refusal from that of a GIF, or of an unsupported dtype.
const NO_KNOWN_FORMAT = "the data is in none of the formats";
const PHOTO_SIGNATURE = /^(\xff\xd8\xff|\x89PNG|RIFF....WEBP)/s;

find("select", "raw-dtype").append(...options(DTYPES));
find("select", "raw-dtype").value = "float32";

/** @type {WeakMap<File, Upload["headers"]>} */
const rawHeaders = new WeakMap();

export class UnreadableFile extends Problem {
  /**
   * @param {File} file
   * @param {Problem} refusal
   */
  constructor(file, { message, code, status }) {
    super(message, code, status);
    this.file = file;
  }
}

/**
 * Asks for a dtype and a shape, with which the file is read from then on. Tells whether the user gave them.
 * @param {UnreadableFile} problem
 */
export async function describeAsRaw({ file, message }) {
  find("p", "raw-problem").textContent = message;
  if (!(await ask(find("dialog", "raw-dialog")))) return false;
  rawHeaders.set(file, {
    "Tensor-Dtype": find("select", "raw-dtype").value,
    "Tensor-Shape": find("input", "raw-shape").value.replaceAll(" ", ""),
  });
  return true;
}

/** @param {File} file */
async function startsAsPhoto(file) {
  const start = new Uint8Array(await file.slice(0, 12).arrayBuffer());
  return PHOTO_SIGNATURE.test(String.fromCharCode(...start));
}

/**
 * Where the daemon cannot tell the format, the user may describe the file as raw bytes.
 * @param {File} file
 * @param {Upload["headers"]} [headers]
 * @returns {Promise<Upload>}
 */
export async function readUpload(file, headers = rawHeaders.get(file) ?? {}) {
  try {
    // A slice has no media type, so only the bytes decide, as they will in a form.
    const tensors = await decode(file.slice(), { headers });
    if (!tensors.length) throw new Problem("it holds no tensors");
    return { file, headers, tensors, isPhoto: !("Tensor-Dtype" in headers) && (await startsAsPhoto(file)) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const seemsRaw = rawHeaders.has(file) || error.message.startsWith(NO_KNOWN_FORMAT);
    error.message = `${file.name}: ${error.message}`;
    if (!UNREADABLE.includes(error.code ?? "")) throw error;
    const problem = new UnreadableFile(file, error);
    if (seemsRaw && (await describeAsRaw(problem))) return readUpload(file);
    throw problem;
  }
}

/**
 * Whether a file is one that is open already. Its name and size do not prove that.
 * @param {File} file
 * @param {File} open
 */
export async function isSameFile(file, open) {
  if (file.name !== open.name || file.size !== open.size) return false;
  // A file that has changed since it was opened can no longer be read.
  const both = await Promise.all([file.arrayBuffer(), open.arrayBuffer()]).catch(() => undefined);
  if (!both) return false;
  const [ours, theirs] = both.map((buffer) => new Uint8Array(buffer));
  return ours.every((byte, i) => byte === theirs[i]);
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
