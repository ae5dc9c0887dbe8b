// Requests to the daemon. Paths are relative, so the page works behind a path prefix.
import { Problem } from "./problem.js";
import { readJson, readSafetensors } from "./tensor.js";
import { askForToken, token } from "./token.js";

const MAX_DRAWN_MIB = 256;
/** safetensors is the one binary format that holds every number, and only JSON holds strings. */
export const ACCEPT_TENSORS = { Accept: "application/x-safetensors, application/json;q=0.5" };

/** @param {Response} reply */
async function problemOf(reply) {
  if (reply.status === 414 || reply.status === 431) {
    const cause = "The call picks more tensors by name than a URL can hold. Use fewer of the file's tensors.";
    return new Problem(cause, undefined, reply.status);
  }
  // A proxy's error is not the daemon's JSON.
  const body = await reply.json().catch(() => null);
  return new Problem(body?.error ?? (reply.statusText || "the request failed"), body?.code, reply.status);
}

/**
 * Gives a successful reply, or throws a Problem.
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function send(path, init = {}) {
  const sent = token;
  const headers = { ...init.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
  const reply = await fetch(path, { ...init, headers }).catch(() => {
    throw new Problem(
      "No reply came. Check that the daemon is running, and open again any file that has changed.",
    );
  });
  if (reply.ok) return reply;
  const problem = await problemOf(reply);
  if (reply.status === 401 && (token !== sent || (await askForToken()))) return send(path, init);
  throw problem;
}

/** @param {Response} reply To a request with ACCEPT_TENSORS. */
export async function tensorsOf(reply) {
  const mebibytes = Math.ceil(Number(reply.headers.get("Content-Length")) / 2 ** 20);
  if (mebibytes > MAX_DRAWN_MIB) {
    await reply.body?.cancel();
    throw new Problem(
      `${mebibytes} MiB of tensors are more than the ${MAX_DRAWN_MIB} MiB that this page draws; use curl.`,
    );
  }
  if (reply.headers.get("Content-Type") === "application/json") return readJson(await reply.text());
  return readSafetensors(await reply.arrayBuffer());
}

/**
 * Has the daemon read a body in any of its formats.
 * @param {BodyInit} body
 * @param {RequestInit} [init]
 */
export async function decode(body, init) {
  const headers = { ...init?.headers, ...ACCEPT_TENSORS };
  return tensorsOf(await send("v1/ops/identity", { ...init, method: "POST", body, headers }));
}
