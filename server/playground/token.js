// The bearer token. It lives only in this module's memory.
import { ask, find } from "./dom.js";

export let token = "";

/** Tells whether the user gave a token. Requests that are refused together share the dialog. */
export async function askForToken() {
  const input = find("input", "token");
  find("p", "token-problem").textContent = token ? "That token was not accepted." : "";
  const given = await ask(find("dialog", "token-dialog"));
  if (given) token = input.value.trim();
  input.select();
  return given;
}
