// Downloads, and copied calls that are really run.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { scratch } from "./suite.js";

export const permissions = ["clipboard-read", "clipboard-write"];
const python = ["python3", "/usr/bin/python3"].find(
  (name) => spawnSync(name, ["-c", "import requests"]).status === 0,
);
export const resultCells = async (playground) => Object.values(await playground.figures("results"));

export async function download({ page }, format) {
  await page.selectOption("#format", format);
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

export async function runCopied(playground, language, token, edit = (code) => code) {
  assert.ok(python, "no python3 has the requests package");
  await playground.press(`Copy as ${language}`);
  await playground.page.getByText("Copied.").waitFor();
  const code = await playground.page.evaluate(() => navigator.clipboard.readText());
  assert.ok(!token || !code.includes(token));
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, no_proxy: "*", TOKEN: token };
  return (
    await promisify(execFile)(language === "curl" ? "sh" : python, ["-c", edit(code)], { cwd: scratch, env })
  ).stdout;
}

/** Both copied calls, run beside these files, must write what the download holds. */
export async function checkCopies(playground, files, token) {
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(scratch, name), bytes);
  const { name, bytes } = await download(playground, "safetensors");
  for (const language of ["curl", "Python"]) {
    await runCopied(playground, language, token);
    assert.deepEqual(readFileSync(join(scratch, name)), bytes, language);
    rmSync(join(scratch, name));
  }
}
