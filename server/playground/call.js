// From the form to a request. Running, downloading and the copied calls all start from the same Call.
import { send } from "./api.js";
import { Problem } from "./problem.js";

/**
 * @import { Field } from "./field.js"
 * @import { Form } from "./form.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {object} Call
 * @property {string} path With its query, and relative to the page.
 * @property {[name: string, json: string][]} texts
 * @property {[name: string, upload: Upload][]} files With any, the body is a multipart form.
 */

const CONTROL_KEYS = ["format", "results", "timeout_ms"];
/** A form's header or curl's -F would misread a name with one of these. */
const UNFIT_FOR_A_PART = /[="\\\r\n]/;

/**
 * @param {string} name
 * @param {string} cause
 */
const refusal = (name, cause) => Object.assign(new Problem(`${name}: ${cause}.`), { argument: name });

/**
 * A file of several tensors supplies them all under their own names, and the query picks among them. It names no
 * more than it must, since a file may hold thousands and a URL is short.
 * @param {Field[]} fields
 * @param {Upload[]} bundles
 * @returns {[name: string, value: string][]}
 */
function picksOf(fields, bundles) {
  const members = bundles.flatMap(({ tensors }) => tensors.map(({ name }) => name));
  const picks = fields.flatMap(({ name, source }) =>
    source && bundles.includes(source.upload) ? [{ name, member: source.tensor.name }] : [],
  );
  for (const { name, member } of picks) {
    if (members.indexOf(member) === members.lastIndexOf(member)) continue;
    const holders = bundles.filter(({ tensors }) => tensors.some((tensor) => tensor.name === member));
    throw refusal(
      name,
      `${holders.map(({ file }) => file.name).join(" and ")} each hold a tensor named ${member}, and a call cannot ` +
        "tell those apart. Open one of the files in identity, download that tensor alone as npy, and use it here",
    );
  }
  // A tensor that is picked for one argument no longer fills the one of its own name by itself.
  const moved = new Set(picks.flatMap(({ name, member }) => (name === member ? [] : [member])));
  const needed = picks.filter(({ member }) => moved.has(member));
  // Any pick has the daemon ignore the tensors that the op does not take.
  const hasSpare = members.length > picks.length;
  const one = picks.filter(({ name }) => !CONTROL_KEYS.includes(name)).slice(0, 1);
  return (hasSpare && !needed.length ? one : needed).map(({ name, member }) => [name, `@${member}`]);
}

/**
 * @param {Form} form
 * @param {Record<string, string>} [controls] The format, and the like.
 * @returns {Call}
 */
export function callOf({ op, fields, uploads }, controls = {}) {
  const bundles = uploads.filter(({ tensors }) => tensors.length > 1);
  const bundled = new Set(bundles.flatMap(({ tensors }) => tensors.map(({ name }) => name)));
  const query = new URLSearchParams(picksOf(fields, bundles));
  /** @type {Call["texts"]} */
  const texts = [];
  /** @type {Call["files"]} */
  const files = bundles.map((upload, i) => [`file${i}`, upload]);
  if (op.graph) files.unshift(["pipeline", op.graph]);
  const isForm = Boolean(op.graph) || uploads.length > 0;
  for (const [i, { name, source, json, mistake }] of fields.entries()) {
    if (mistake) throw refusal(name, mistake);
    if (source && bundles.includes(source.upload)) continue;
    if (!source && !json) {
      if (bundled.has(name)) query.set(name, "null");
      continue;
    }
    // Only the query can override a tensor that a file supplies.
    const part = bundled.has(name) || (isForm && UNFIT_FOR_A_PART.test(name)) ? `argument${i}` : name;
    if (part !== name) query.set(name, json === "null" ? json : `@${part}`);
    for (const upload of source?.uploads ?? []) files.push([part, upload]);
    if (json) texts.push([part, json.replace(/\s*\n\s*/g, " ")]);
  }
  const clash = CONTROL_KEYS.find((key) => query.has(key));
  if (clash) throw refusal(clash, "a URL cannot replace a file's tensor of this name. Open the file again");
  for (const [key, value] of Object.entries(controls)) query.set(key, value);
  const search = String(query).replaceAll("%40", "@");
  return { path: `v1/${op.graph ? "pipeline" : `ops/${op.name}`}${search && `?${search}`}`, texts, files };
}

/** @param {Call} call One with no files. */
export const jsonBodyOf = ({ texts }) =>
  `{${texts.map(([name, json]) => `${JSON.stringify(name)}: ${json}`).join(", ")}}`;

/**
 * FormData cannot give a part the headers that raw bytes need.
 * @param {Call} call
 */
function formBodyOf({ texts, files }) {
  const boundary = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @param {string} name */
  const opening = (name) => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"`;
  const parts = [
    ...files.flatMap(([name, { file, headers }]) => [
      `${opening(name)}; filename="file"\r\n`,
      ...Object.entries(headers).map(([key, value]) => `${key}: ${value}\r\n`),
      "\r\n",
      file,
      "\r\n",
    ]),
    ...texts.map(([name, json]) => `${opening(name)}\r\n\r\n${json}\r\n`),
  ];
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

/**
 * @param {Call} call
 * @param {RequestInit} [init]
 */
export function sendCall(call, init) {
  return send(call.path, {
    ...init,
    method: "POST",
    body: call.files.length ? formBodyOf(call) : jsonBodyOf(call),
  });
}
