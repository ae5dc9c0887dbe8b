// What the user types into a field, as JSON. Mistakes are told in the terms of that text, not of the request's body.

/** @import { Argument } from "./field.js" */

const TOKEN = /"(?:[^"\\\n]|\\.)*"|[[\]{},:"]|[^\s"[\]{},:]+/g;
/** @type {Record<string, string>} */
const CLOSERS = { "[": "]", "{": "}" };

/**
 * Whether it is words without quotes, in a field that takes only strings.
 * @param {string} text
 * @param {Argument} argument
 */
const isBareWords = (text, { dtypes }) =>
  String(dtypes) === "string" && /^[^[{"]/.test(text) && text !== "null";

/**
 * A list may be typed without its brackets.
 * @param {string} typed
 * @param {Argument} argument
 */
export function jsonOf(typed, argument) {
  const text = typed.trim();
  if (isBareWords(text, argument)) return JSON.stringify(text.split(/\s*[,\n]\s*/));
  const isBareList =
    /^[^[{]/.test(text) &&
    text !== "null" &&
    (["integers", "numbers"].includes(argument.kind) || text.includes(","));
  return isBareList ? `[${text}]` : text;
}

/**
 * @param {string} text
 * @param {number} index
 */
function placeOf(text, index) {
  const lines = text.slice(0, index).split("\n");
  return `${text.includes("\n") ? `line ${lines.length}, ` : ""}character ${lines[lines.length - 1].length + 1}`;
}

/**
 * The first mistake in the brackets, commas and quotes, or "". The daemon judges the values.
 * @param {string} text
 * @param {Argument} argument
 */
export function mistakeIn(text, argument) {
  if (isBareWords(text.trim(), argument)) return "";
  const awaited = [];
  const takesBareList = /^\s*[^\s[{]/.test(text);
  let previous = "";
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const followsValue = !/^[[{,:]?$/.test(previous);
    const mistake = (/** @type {string} */ what) => `${what}, at ${placeOf(text, index)}`;
    if (token === '"') return mistake("a quote is never closed");
    if (token === "]" || token === "}") {
      if (awaited.pop() !== token) return mistake(`${token} closes nothing`);
      if (/^[,:]$/.test(previous)) return mistake(`a value is missing before ${token}`);
    } else if (token === "," || token === ":") {
      if (!followsValue) return mistake(`a value is missing before "${token}"`);
      if (token === ":" && awaited.at(-1) !== "}") return mistake("a colon belongs only within { }");
      if (!awaited.length && !takesBareList) return mistake("several lists need [ ] around them all");
    } else {
      if (followsValue && !awaited.length && ["integer", "number"].includes(argument.kind))
        return "it takes only one number";
      if (followsValue) return mistake(`a comma is missing before ${token.slice(0, 20)}`);
      if (token === "[" || token === "{") awaited.push(CLOSERS[token]);
    }
    previous = token;
  }
  if (awaited.length) return `${awaited.at(-1)} is missing at the end`;
  return previous === "," ? "a value is missing after the last comma" : "";
}
