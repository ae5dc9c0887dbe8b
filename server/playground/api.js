// Requests to the daemon. Paths are relative, so the page works behind a path prefix.
import { Problem } from "./problem.js";
import { readJson, readSafetensors } from "./tensor.js";
import { askForToken, token } from "./token.js";

const MAX_DRAWN_MIB = 256;

/** @param {Response} reply */
async function problemOf(reply) {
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

/**
 * Asks for safetensors, the one binary format that holds every number, and again for JSON if there are strings.
 * @param {(format: string) => Promise<Response>} ask
 */
export function askForTensors(ask) {
  return ask("safetensors").catch((problem) => {
    if (problem instanceof Problem && problem.message.includes("cannot hold strings")) return ask("json");
    throw problem;
  });
}

/** @param {Response} reply From askForTensors. */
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
  const request = { ...init, method: "POST", body };
  return tensorsOf(await askForTensors((format) => send(`v1/ops/identity?format=${format}`, request)));
}
