// A call as a curl command or a Python program. Both take the token from $TOKEN, so a pasted call leaks nothing.
import { jsonBodyOf } from "./call.js";

/**
 * @import { Call } from "./call.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {object} Setting
 * @property {string} url
 * @property {boolean} needsToken
 * @property {string} [output] The file for the reply, which is otherwise printed.
 */

/** @param {string} text */
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @param {Upload} upload */
function curlFile({ file, headers }) {
  // curl gives a meaning to commas, semicolons and quotes in a bare name, and reads "-" from its standard input.
  const path = /^\w[\w.-]*$/.test(file.name) ? file.name : `"./${file.name.replace(/["\\]/g, "\\$&")}"`;
  return [`@${path}`, ...Object.entries(headers).map(([key, value]) => `headers="${key}: ${value}"`)].join(
    ";",
  );
}

/**
 * @param {Call} call
 * @param {Setting} setting
 */
export function asCurl(call, { url, needsToken, output }) {
  const form = [
    ...call.files.map(([name, upload]) => `-F ${shellWord(`${name}=${curlFile(upload)}`)}`),
    ...call.texts.map(([name, json]) => `--form-string ${shellWord(`${name}=${json}`)}`),
  ];
  return [
    `curl --fail-with-body ${shellWord(url)}`,
    ...(needsToken ? ['-H "Authorization: Bearer $TOKEN"'] : []),
    ...(call.files.length ? form : [`-d ${shellWord(jsonBodyOf(call))}`]),
    ...(output ? [`-o ${shellWord(output)}`] : []),
  ].join(" \\\n  ");
}

/**
 * JSON's escapes are Python's too. Single quotes keep JSON text readable.
 * @param {string} text
 */
function pythonString(text) {
  const quoted = JSON.stringify(text);
  return text.includes('"') && !text.includes("'")
    ? `'${quoted.slice(1, -1).replaceAll('\\"', '"')}'`
    : quoted;
}

/** @param {Upload} upload */
function pythonFile({ file, headers }) {
  const opened = `open(${pythonString(file.name)}, "rb")`;
  return Object.keys(headers).length ? `("file", ${opened}, None, ${JSON.stringify(headers)})` : opened;
}

/**
 * @param {Call} call
 * @param {Setting} setting
 */
export function asPython(call, { url, needsToken, output }) {
  const parts = [
    ...call.files.map(([name, upload]) => `    ${pythonString(name)}: ${pythonFile(upload)},`),
    ...call.texts.map(([name, json]) => `    ${pythonString(name)}: (None, ${pythonString(json)}),`),
  ];
  const options = [
    `${pythonString(url)},`,
    ...(needsToken ? ['headers={"Authorization": "Bearer " + os.environ["TOKEN"]},'] : []),
    ...(call.files.length
      ? ["files={", ...parts, "},"]
      : [`data=${pythonString(jsonBodyOf(call))}.encode(),`]),
  ];
  return [
    ...(needsToken ? ["import os"] : []),
    "import requests",
    "",
    "reply = requests.post(",
    ...options.map((line) => `    ${line}`),
    ")",
    "if not reply.ok:",
    "    raise SystemExit(reply.text)",
    output
      ? `with open(${pythonString(output)}, "wb") as file:\n    file.write(reply.content)`
      : "print(reply.json())",
    "",
  ].join("\n");
}
