// Ranks the ops for a query, by their names, their names in ONNX and NumPy, and their summaries.

/**
 * @import { Op } from "./catalogue.js"
 *
 * @typedef {object} Hit
 * @property {Op} op
 * @property {string} [otherName] The name under which it was found, where its own did not match.
 */

const FILLERS = new Set("a an as at by for from in into is of on the to with".split(" "));
// As in np.linalg.norm.
const MODULE_PATH = /\b(?:[a-z]+\.)+(?=[a-z])/gi;
// A shorter word would match inside too many others.
const SHORTEST_PART = 3;

/** @param {string} text */
const wordsOf = (text) => [...(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])];

/**
 * Makes one word of top_k, top-k and TopK.
 * @param {string} text
 */
const joined = (text) => wordsOf(text).join("");

/**
 * Enough to make "sorting" meet "sorts", and "multiply" meet "multiplies".
 * @param {string} word
 */
const stemOf = (word) => word.replace(/(?<=...)(ies|ing|es|s|e|y)$/, "");

/**
 * From 4, where the word is the whole name, down to 0.
 * @param {string} name
 * @param {string} word
 */
function nameScore(name, word) {
  const parts = wordsOf(name);
  const stem = stemOf(word);
  if (joined(name) === word) return 4;
  if (parts.some((part) => stemOf(part) === stem)) return 3;
  if (parts.some((part) => part.startsWith(word))) return 2;
  return Number(word.length >= SHORTEST_PART && joined(name).includes(word));
}

/**
 * @param {Op} op
 * @param {string} word
 */
function isDescribedBy(op, word) {
  const stem = stemOf(word);
  return wordsOf(`${op.summary} ${op.family} ${op.steps ? "recipes" : ""}`).some(
    (each) => stemOf(each) === stem || (word.length >= SHORTEST_PART && each.startsWith(word)),
  );
}

/**
 * An op's own name beats another name that matches as well, and any name beats the summary.
 * @param {Op} op
 * @param {string} word
 * @returns {{score: number, otherName?: string}}
 */
function matchOf(op, word) {
  const own = nameScore(op.name, word);
  const others = (op.other_names ?? []).map((otherName) => ({
    score: 3 * nameScore(otherName, word) - 1,
    otherName,
  }));
  const first = { score: 3 * own || Number(isDescribedBy(op, word)) };
  return [first, ...others].reduce((best, each) => (each.score > best.score ? each : best));
}

/**
 * The ops that match at least half of the words. First comes one that the whole query names, and then those that
 * match the most words.
 * @param {Op[]} ops
 * @param {string} query
 * @returns {Hit[]}
 */
export function searchOps(ops, query) {
  const typed = wordsOf(query.replace(MODULE_PATH, ""));
  if (!typed.length) return [];
  const telling = typed.filter((word) => !FILLERS.has(word));
  const words = telling.length ? telling : typed;
  const whole = typed.join("");
  return ops
    .map((op) => {
      const matches = words.map((word) => matchOf(op, word)).filter(({ score }) => score);
      const exact = [op.name, ...(op.other_names ?? [])].find((name) => joined(name) === whole);
      const isOwn = exact === op.name;
      return {
        op,
        otherName: isOwn ? undefined : (exact ?? matches.find((match) => match.otherName)?.otherName),
        naming: Number(Boolean(exact)) + Number(isOwn),
        count: matches.length,
        score: matches.reduce((sum, { score }) => sum + score, 0),
      };
    })
    .filter(({ naming, count }) => naming || 2 * count >= words.length)
    .sort((a, b) => b.naming - a.naming || b.count - a.count || b.score - a.score);
}
