// The daemon's errors, put in the terms of the form.
import { Problem } from "./problem.js";

/**
 * @import { Field } from "./field.js"
 * @import { Form } from "./form.js"
 */

/**
 * The field that a message names first.
 * @param {Form} form
 * @param {string} message
 */
function fieldNamedIn(form, message) {
  // The names of ops and steps come first, and a list of all arguments may come last.
  const cause = message
    .replace(/^((step "[^"]*"|step \d+|[\w.-]+): )+/, "")
    .replace(/; the op takes .*/s, "");
  // Within a sentence, "a" is the article.
  const words = cause.replace(/(?<=\w) a (?=\w)(?!is |has |must |and )/g, " ").match(/[\w./-]*\w/g) ?? [];
  return words.map((word) => form.field(word)).find(Boolean);
}

/**
 * Takes out what describes the request's body and query, which the user never saw.
 * @param {string} message
 */
const reworded = (message) =>
  message
    .replace(/^multipart: part "(.*?)" at byte \d+: /, "in $1, ")
    .replace(/ \(at byte \d+\)/, "")
    .replace(/(found `[^`][^`\]},]*)[^`]*`/, "$1`")
    .replace(/ask for format=(\w+)/, "choose the format $1")
    .replace("choose among them with results=", "choose one of the results");

/**
 * Rewords the error of a call, and marks the field that caused it.
 * @param {Form} form
 * @param {unknown} problem
 * @param {Field} [unreadable] A field whose text the daemon refuses on its own.
 */
export function blame(form, problem, unreadable) {
  let culprit;
  if (problem instanceof Problem) {
    if (problem.code) problem.message = reworded(problem.message);
    const isAboutArguments = problem.status === 400 || problem.status === 415;
    culprit = form.field(problem.argument ?? "");
    if (isAboutArguments) culprit = unreadable ?? fieldNamedIn(form, problem.message);
    if (unreadable)
      problem.message = `${unreadable.name}: ${problem.message.replace(`in ${unreadable.name}, `, "")}`;
  }
  form.mark(culprit ? [culprit] : []);
}
