// Errors that are meant for the user.
import { make } from "./dom.js";

export class Problem extends Error {
  /**
   * The field at fault, where the page itself found it.
   * @type {string | undefined}
   */
  argument;

  /**
   * @param {string} message
   * @param {string} [code] The daemon's error code.
   * @param {number} [status]
   */
  constructor(message, code, status) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/**
 * @param {HTMLElement} place
 * @param {unknown} error
 */
export function showProblem(place, error) {
  place.replaceChildren(error instanceof Error ? error.message : String(error));
  if (error instanceof Problem && error.status) {
    place.prepend(make("strong", {}, `${error.status} ${error.code ?? ""}`));
  }
  place.scrollIntoView({ block: "nearest" });
}
