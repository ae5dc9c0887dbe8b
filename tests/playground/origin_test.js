// The daemon's rule on origins, with the headers that a real browser sends.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { LOOPBACK_NAME } from "./harness.js";
import { daemon, scratch, withPage } from "./suite.js";

const forwardWith = (changedHeaders) => (incoming, outgoing) => {
  const options = { method: incoming.method, headers: { ...incoming.headers, ...changedHeaders } };
  incoming.pipe(
    http.request(daemon.url + incoming.url.slice(1), options, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    ),
  );
};

function selfSigned() {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch, name));
  const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${LOOPBACK_NAME}`;
  execFileSync("openssl", [...command.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}

for (const [treatment, headers] of Object.entries({ keeps: {}, rewrites: { host: "upstream" } })) {
  test(`it works behind a proxy that ends TLS and ${treatment} Host`, async (context) => {
    const proxy = https.createServer(selfSigned(), forwardWith(headers));
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    context.after(() => proxy.close());
    const { port } = proxy.address();
    await withPage(`https://${LOOPBACK_NAME}:${port}/`, { ignoreHTTPSErrors: true }, async (playground) => {
      assert.equal(await playground.settle(), "");
    });
  });
}

test("under a name that points at loopback, it shows the refusal and the way out", async () => {
  const url = daemon.url.replace("127.0.0.1", LOOPBACK_NAME);
  await withPage(url, { expectedStatuses: [403] }, async (playground) => {
    assert.match(await playground.settle(), /^403 forbidden.*--cors-origin/);
  });
});
