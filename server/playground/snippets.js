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

const TOKEN_ADVICE = "set TOKEN to the token of this daemon";

/**
 * Where each part's file is. A browser tells no folders, so files of one name get a placeholder for theirs: the call
 * then fails until the user fills those in, where it would else send one file twice.
 * @param {Call} call
 */
export function pathsOf({ files }) {
  const uploads = [...new Set(files.map(([, upload]) => upload))];
  return files.map(([, upload]) => {
    const { name } = upload.file;
    const namesakes = uploads.filter(({ file }) => file.name === name);
    return namesakes.length > 1 ? `FOLDER_${uploads.indexOf(upload) + 1}/${name}` : name;
  });
}

/** @param {string} text */
const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * @param {string} path
 * @param {Upload} upload
 */
function curlFile(path, { headers }) {
  // curl gives a meaning to commas, semicolons and quotes in a bare name, and reads "-" from its standard input.
  const quoted = /^\w[\w./-]*$/.test(path) ? path : `"./${path.replace(/["\\]/g, "\\$&")}"`;
  return [`@${quoted}`, ...Object.entries(headers).map(([key, value]) => `headers="${key}: ${value}"`)].join(
    ";",
  );
}

/**
 * curl writes an error where it would write the result, so only a good reply gets the result's name.
 * @param {string} output
 */
function curlOutput(output) {
  const [part, whole] = [`${output}.part`, output].map(shellWord);
  return [
    `-o ${part}`,
    `&& mv ${part} ${whole}`,
    `|| { cat ${part} >&2 2>/dev/null; rm -f ${part}; false; }`,
  ];
}

/**
 * @param {Call} call
 * @param {Setting} setting
 */
export function asCurl(call, { url, needsToken, output }) {
  const paths = pathsOf(call);
  const form = [
    ...call.files.map(([name, upload], i) => `-F ${shellWord(`${name}=${curlFile(paths[i], upload)}`)}`),
    ...call.texts.map(([name, json]) => `--form-string ${shellWord(`${name}=${json}`)}`),
  ];
  return [
    `curl -sS --fail-with-body ${shellWord(url)}`,
    ...(needsToken ? [`-H "Authorization: Bearer \${TOKEN:?${TOKEN_ADVICE}}"`] : []),
    ...(call.files.length ? form : [`-d ${shellWord(jsonBodyOf(call))}`]),
    ...(output ? curlOutput(output) : []),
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

/**
 * @param {string} path
 * @param {Upload} upload
 */
function pythonFile(path, { headers }) {
  const opened = `open(${pythonString(path)}, "rb")`;
  return Object.keys(headers).length ? `("file", ${opened}, None, ${JSON.stringify(headers)})` : opened;
}

/**
 * @param {Call} call
 * @param {Setting} setting
 */
export function asPython(call, { url, needsToken, output }) {
  const paths = pathsOf(call);
  const parts = [
    ...call.files.map(([name, upload], i) => `    (${pythonString(name)}, ${pythonFile(paths[i], upload)}),`),
    ...call.texts.map(([name, json]) => `    (${pythonString(name)}, (None, ${pythonString(json)})),`),
  ];
  const options = [
    `${pythonString(url)},`,
    ...(needsToken ? ['headers={"Authorization": "Bearer " + os.environ["TOKEN"]},'] : []),
    ...(call.files.length
      ? ["files=[", ...parts, "],"]
      : [`data=${pythonString(jsonBodyOf(call))}.encode(),`]),
  ];
  return [
    ...(needsToken ? ["import os"] : []),
    "import requests",
    "",
    ...(needsToken ? ['if not os.environ.get("TOKEN"):', `    raise SystemExit("${TOKEN_ADVICE}")`] : []),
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
