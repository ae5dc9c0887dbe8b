// Decides which arguments a set of files fills.
import { layOut, membersOf } from "./json-text.js";
import { Problem } from "./problem.js";
import { SPARSE_PARTS, isSparseFile } from "./sparse.js";
import { isSameFile, readUpload } from "./upload.js";

/**
 * @import { Field } from "./field.js"
 * @import { Form } from "./form.js"
 * @import { Upload } from "./upload.js"
 */

const MAX_EDITABLE_BYTES = 16384;

/** @param {File} file */
const stemOf = (file) => file.name.split(".")[0];

/**
 * The arguments in a small file that holds a JSON request for this op.
 * @param {Form} form
 * @param {File} file
 */
async function requestIn(form, file) {
  if (file.size > MAX_EDITABLE_BYTES) return undefined;
  const text = await file.text();
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  const members = text.trimStart().startsWith("{") ? membersOf(text) : new Map();
  return members.size && [...members.keys()].every((name) => form.field(name)) ? members : undefined;
}

/**
 * The fields that a file names: by its tensors where it has several, else by its own name.
 * @param {Form} form
 * @param {Upload} upload
 */
function namedBy(form, { file, tensors }) {
  return tensors.flatMap((tensor) => {
    const field = form.field(tensors.length > 1 ? tensor.name : stemOf(file));
    return field ? [{ field, tensor }] : [];
  });
}

/**
 * An op that took one part of a sparse tensor for a dense one would give a meaningless answer.
 * @param {Form} form
 * @param {Upload} upload
 * @param {Field} [target]
 */
function refuseMisplacedSparse(form, { file, tensors }, target) {
  if (!isSparseFile(tensors) || form.op.name === "identity") return;
  const isWanted = target
    ? SPARSE_PARTS.some((part) => target.name.endsWith(part))
    : form.field("indices") && form.field("shape");
  if (isWanted) return;
  throw new Problem(
    `${file.name} is a sparse tensor (indices, values and shape), which ${form.op.name} does not take` +
      `${target ? ` as ${target.name}` : ""}. Choose an op that has those arguments, or open the file in ` +
      "sparse_to_dense and download the result to use here.",
  );
}

/**
 * Gives the tensors of a file that no field has to the required fields that hold nothing of the user's.
 * @param {Form} form
 * @param {Upload} upload
 */
function spread(form, upload) {
  const used = new Set(form.fields.map(({ source }) => source?.tensor));
  const spare = upload.tensors.filter((tensor) => !used.has(tensor));
  const open = form.fields.filter(
    ({ argument, isTensor, isExample, isEmpty }) => isTensor && argument.required && (isExample || isEmpty),
  );
  open.slice(0, spare.length).forEach((field, i) => field.setFile(upload, spare[i]));
}

/**
 * The field that takes all the photos as one batch, if there is one.
 * @param {Form} form
 * @param {Field} [target]
 */
function fieldForPhotos(form, target) {
  const takers = form.fields.filter(({ takesPhotos }) => takesPhotos);
  return target ?? (takers.length === 1 ? takers[0] : undefined);
}

/**
 * @param {Form} form
 * @param {Upload[]} uploads
 * @param {Field} [target]
 * @param {Field} [taken] One that has just got its file.
 */
function fillFields(form, uploads, target, taken) {
  const free = new Set(form.fields.filter((field) => field.isTensor && field !== taken));
  /** @type {Upload[]} */
  const unnamed = [];
  for (const upload of uploads) {
    const named = namedBy(form, upload);
    const missesTarget = target && upload === uploads[0] && !named.some(({ field }) => field === target);
    for (const { field, tensor } of missesTarget ? [{ field: target, tensor: upload.tensors[0] }] : named) {
      field.setFile(upload, tensor);
      free.delete(field);
    }
    if (!missesTarget && !named.length) unnamed.push(upload);
  }
  const lacking = [...free].filter(({ argument, source }) => argument.required && !source);
  const places = lacking.length >= unnamed.length ? lacking : [...free];
  unnamed.forEach((upload, i) => {
    if (!places[i]) throw new Problem(`${form.op.name} has no argument left for ${upload.file.name}.`);
    places[i].setFile(upload, upload.tensors[0]);
  });
  if (!target) for (const upload of uploads) spread(form, upload);
}

/**
 * @param {Form} form
 * @param {Upload[]} uploads
 */
function replaceVariadic(form, uploads) {
  form.removeVariadicFields();
  for (const upload of uploads) {
    for (const tensor of upload.tensors) {
      form.addTensor(upload.tensors.length > 1 ? tensor.name : form.variadic?.name).setFile(upload, tensor);
    }
  }
}

/**
 * A file that is opened again stays one file, so that a call sends it once.
 * @param {File} file
 * @param {Upload[]} open
 */
async function uploadOf(file, open) {
  for (const upload of open) {
    // Raw bytes may be meant in another dtype or shape this time.
    if (!("Tensor-Dtype" in upload.headers) && (await isSameFile(file, upload.file))) return upload;
  }
  return readUpload(file);
}

/**
 * @param {Form} form
 * @param {File[]} files
 * @param {Field} [target] The field that the user gave them to.
 */
export async function placeFiles(form, files, target) {
  /** @type {Upload[]} */
  const uploads = [];
  const texts = [];
  for (const file of files) {
    const request = target ? undefined : await requestIn(form, file);
    if (request) texts.push(...request);
    else uploads.push(await uploadOf(file, [...form.uploads, ...uploads]));
  }
  uploads.forEach((upload, i) => refuseMisplacedSparse(form, upload, i === 0 ? target : undefined));
  for (const [name, json] of texts) form.field(name)?.setText(layOut(json));
  if (!uploads.length) return;
  const [photo, ...morePhotos] = uploads.filter(({ isPhoto }) => isPhoto);
  const photoField = photo && fieldForPhotos(form, target);
  if (photoField) {
    photoField.setFile(photo, photo.tensors[0], morePhotos);
    fillFields(
      form,
      uploads.filter(({ isPhoto }) => !isPhoto),
      undefined,
      photoField,
    );
  } else if (form.variadic && !target) replaceVariadic(form, uploads);
  else fillFields(form, uploads, target);
  form.dropExample();
}
