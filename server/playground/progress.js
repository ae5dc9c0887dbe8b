// Says what the page is waiting for, in a corner that is always in view.
import { find, make } from "./dom.js";

/**
 * Gives the function that takes the text away again.
 * @param {string} text
 */
export function showProgress(text) {
  const line = make("p", {}, text);
  find("div", "progress").append(line);
  return () => line.remove();
}
