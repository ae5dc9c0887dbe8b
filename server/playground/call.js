// From the form to a request. Running, downloading and the copied calls all start from the same Call.
import { send } from "./api.js";

/**
 * @import { Form } from "./form.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {object} Call
 * @property {string} path With its query, and relative to the page.
 * @property {[name: string, json: string][]} texts
 * @property {[name: string, upload: Upload][]} files With any, the body is a multipart form.
 */

/**
 * A file of several tensors supplies them all under their own names. The query then picks among them, and is the
 * only place that can override one.
 * @param {Form} form
 * @param {Record<string, string>} controls The format, and the like.
 * @returns {Call}
 */
export function callOf({ op, fields }, controls) {
  const bundles = [
    ...new Set(
      fields.flatMap(({ source }) => (source && source.upload.tensors.length > 1 ? [source.upload] : [])),
    ),
  ];
  const bundled = new Set(bundles.flatMap(({ tensors }) => tensors.map(({ name }) => name)));
  const query = new URLSearchParams();
  /** @type {Call["texts"]} */
  const texts = [];
  /** @type {Call["files"]} */
  const files = bundles.map((upload, i) => [`file${i}`, upload]);
  for (const { name, source, json } of fields) {
    if (source && bundles.includes(source.upload)) {
      query.set(name, `@${source.tensor.name}`);
    } else if (source) {
      const part = bundled.has(name) ? `file${files.length}` : name;
      if (part !== name) query.set(name, `@${part}`);
      files.push([part, source.upload]);
    } else if (bundled.has(name)) {
      query.set(name, json || "null");
    } else if (json) {
      texts.push([name, json.replace(/\s*\n\s*/g, " ")]);
    }
  }
  for (const [key, value] of Object.entries(controls)) query.set(key, value);
  return { path: `v1/ops/${op.name}?${String(query).replaceAll("%40", "@")}`, texts, files };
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
  const opening = (name) =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name.replace(/["\r\n]/g, encodeURIComponent)}"`;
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
 * @param {AbortSignal} [signal]
 */
export function sendCall(call, signal) {
  return send(call.path, {
    method: "POST",
    body: call.files.length ? formBodyOf(call) : jsonBodyOf(call),
    signal,
  });
}
