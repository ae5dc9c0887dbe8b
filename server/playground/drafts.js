// What the user has put into each form, kept for this tab so that a reload loses nothing.
import { dropFile, dropOldFiles, newKey, storeFile, storedFile } from "./file-store.js";
import { readGraph } from "./graph.js";
import { Problem } from "./problem.js";
import { readUpload } from "./upload.js";

/**
 * @import { Form, FormOp } from "./form.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {{name: string, text?: string, files: string[], tensor?: string}} SavedField No text means the example's.
 * @typedef {{graph?: string, fields: SavedField[]}} Draft
 */

const GRAPH = "an ONNX file";
/** @type {WeakMap<File, string>} */
const keys = new WeakMap();
/** The names of drafts and the keys of files that the browser has not taken, or not yet. */
const unsaved = new Set();

/** The name of an op's draft. A tab keeps one dropped graph. */
export const draftName = (/** @type {FormOp} */ op) => (op.graph ? GRAPH : op.name);

// A daemon behind another path prefix has other ops.
const itemOf = (/** @type {string} */ name) => `${location.pathname} ${name}`;

/**
 * @param {string} name
 * @returns {Draft | undefined}
 */
function draftOf(name) {
  try {
    return JSON.parse(sessionStorage.getItem(itemOf(name)) ?? "");
  } catch {
    // There is none, or the browser allows no storage.
    return undefined;
  }
}

/** @param {Draft} [draft] */
const keysIn = (draft) =>
  new Set([draft?.graph ?? [], ...(draft?.fields ?? []).map(({ files }) => files)].flat());

/** @param {Upload} upload */
function keyOf(upload) {
  const known = keys.get(upload.file);
  if (known) return known;
  const key = newKey();
  keys.set(upload.file, key);
  unsaved.add(key);
  storeFile(key, upload).then(
    () => unsaved.delete(key),
    () => {},
  );
  return key;
}

/** @param {Form} form */
export function saveDraft({ op, fields }) {
  const name = draftName(op);
  const draft = {
    graph: op.graph && keyOf(op.graph),
    fields: fields.map(({ name, control, hasExampleText, source }) => ({
      name,
      text: hasExampleText ? undefined : control.value,
      files: source?.uploads.map(keyOf) ?? [],
      tensor: source?.tensor.name,
    })),
  };
  const kept = keysIn(draft);
  for (const key of keysIn(draftOf(name))) {
    if (kept.has(key)) continue;
    unsaved.delete(key);
    dropFile(key).catch(() => {});
  }
  try {
    sessionStorage.setItem(itemOf(name), JSON.stringify(draft));
    unsaved.delete(name);
  } catch {
    unsaved.add(name);
  }
}

/** @param {string} key */
async function fileAt(key) {
  const stored = await storedFile(key).catch(() => undefined);
  if (!stored) throw new Problem("The browser no longer has a file that was open here. Open it again.");
  keys.set(stored.file, key);
  return stored;
}

/**
 * Fills a new form from its draft. The texts are in place when this returns, and the files when it resolves.
 * @param {Form} form
 */
export async function restoreDraft(form) {
  const saved = draftOf(draftName(form.op))?.fields;
  if (!saved) return;
  const added = saved.filter(({ name }) => !form.field(name));
  if (form.variadic) {
    form.removeVariadicFields(({ name }) => !saved.some((each) => each.name === name));
    for (const { name } of added) form.addTensor(name);
  }
  for (const { name, text, files } of saved) {
    // The example must not stand in for a file that is gone.
    if (text !== undefined || files.length) form.field(name)?.setText(text ?? "");
  }
  /** @type {Map<string, Upload>} */
  const uploads = new Map();
  for (const key of new Set(saved.flatMap(({ files }) => files))) {
    const { file, headers } = await fileAt(key);
    uploads.set(key, await readUpload(file, headers));
  }
  for (const { name, files, tensor } of saved) {
    const [first, ...more] = files.flatMap((key) => uploads.get(key) ?? []);
    const chosen = first?.tensors.find((each) => each.name === tensor);
    if (chosen) form.field(name)?.setFile(first, chosen, more);
  }
}

/** The graph that was dropped before a reload. */
export const savedGraph = async () => readGraph((await fileAt(draftOf(GRAPH)?.graph ?? "")).file);

export function startDrafts() {
  dropOldFiles().catch(() => {});
  // Where the browser's storage is full or off, leaving would lose work, so the browser asks first.
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
}
