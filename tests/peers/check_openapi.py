"""/openapi.json against an OpenAPI 3.1 validator, a JSON Schema validator and client generators from npm."""

import json
import os
import re
import subprocess
import tempfile
import urllib.request
from functools import cache, partial
from pathlib import Path

from daemon import Daemon

PACKAGES = {
    "@seriousme/openapi-schema-validator": "2.11.0",
    "ajv": "8.20.0",
    "openapi-typescript": "7.13.0",
    "openapi-fetch": "0.17.0",
    "@hey-api/openapi-ts": "0.99.0",
    "typescript": "5.9.3",
}
PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensord" / "openapi"
CALLERS = Path(__file__).parent / "typescript"
JSON = "application/json"
MAX_RANK = 32
TOKEN = "a-token-for-this-check"

# Reads {document, cases: [[schema, value]]}, and prints the errors of the document and of each case.
JUDGE = """
import { json } from "node:stream/consumers";
import { Validator } from "@seriousme/openapi-schema-validator";
import Ajv from "ajv/dist/2020.js";

const { document, cases } = await json(process.stdin);
const verdict = await new Validator().validate(structuredClone(document));
const ajv = new Ajv({ keywords: ["components"], formats: { int64: true, binary: true } });
const components = { schemas: document.components.schemas };
const errorsOf = ([schema, value]) => (ajv.validate({ ...schema, components }, value) ? null : ajv.errors);
console.log(JSON.stringify({ document: verdict.valid ? null : verdict.errors, cases: cases.map(errorsOf) }));
"""

# By the file in CALLERS that uses it: the command that makes a client, and its type for an op's request.
GENERATORS = {
    "openapi_typescript": (
        "openapi-typescript openapi.json --output generated.ts",
        'paths["/v1/ops/{op}"]["post"]["requestBody"]["content"]["application/json"]',
    ),
    "hey_api": (
        "openapi-ts --input ./openapi.json --output generated",
        'import("./generated").Run{Op}Data["body"]',
    ),
}
COMPILE = "tsc --strict --target es2022 --module node16"
CALLERS_PRINT = ["float32 [2,3] [[1,0,2],[3,0,4]]", "invalid_argument"]

WRONG_REQUESTS = [
    ("dilate", {"x": [1]}),
    ("dilate", {"x": [1], "strides": [1.5]}),
    ("dilate", {"x": [1], "strides": [2], "stride": 2}),
    ("dilate", {"x": [[1, None]], "strides": [2, 2]}),
    ("dilate", {"x": {"dtype": "complex64", "data": [1]}, "strides": [2]}),
    ("dilate", {"x": {"data": [1], "size": 1}, "strides": [2]}),
    ("reorg", {"x": [[[[1]]]], "stride": "one"}),
    ("argwhere", {"x": [1], "dtype": "float32"}),
    ("sparse_sort", {"indices": {"dtype": "float32", "data": [[1]]}}),
]


@cache
def with_node():
    """The environment of every tool here. Debian's Node is too old for @hey-api/openapi-ts."""
    conda = Path(__file__).parents[1] / "conda.sh"
    prefix = subprocess.check_output([conda, "node", "nodejs=24"], text=True).strip()
    return os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}


def install():
    def has(name, version):
        manifest = PREFIX / "node_modules" / name / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == version

    if not all(has(*package) for package in PACKAGES.items()):
        PREFIX.mkdir(parents=True, exist_ok=True)
        options = ["--prefix", PREFIX, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(
            ["npm", "install", *options, *map("@".join, PACKAGES.items())], env=with_node(), check=True
        )


def judge(document, cases=()):
    command = ["node", "--input-type=module", "--eval", JUDGE]
    text = json.dumps({"document": document, "cases": list(cases)})
    return json.loads(
        subprocess.check_output(command, cwd=PREFIX, env=with_node(), input=text, text=True, timeout=300)
    )


def fetch(daemon, path):
    request = urllib.request.Request(
        f"http://{daemon.host}:{daemon.port}{path}", headers={"Authorization": f"Bearer {TOKEN}"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
        return json.load(reply)


def request_of(document, op):
    return document["paths"][f"/v1/ops/{op}"]["post"]["requestBody"]["content"][JSON]


def reply_of(document, op, status):
    response = document["paths"][f"/v1/ops/{op}"]["post"]["responses"][str(status)]
    if "$ref" in response:
        response = document["components"]["responses"][response["$ref"].rpartition("/")[2]]
    return response["content"][JSON]


def is_valid(document):
    assert document["openapi"].startswith("3.1.")
    errors = judge(document)["document"]
    assert errors is None, errors
    # The validator leaves these two rules out.
    operations = [
        each for item in document["paths"].values() for each in item.values() if "responses" in each
    ]
    names = [each["operationId"] for each in operations if "operationId" in each]
    assert len(names) == len(set(names)), names
    for path, item in document["paths"].items():
        assert path.count("{") == len(item.get("parameters", [])), path


def is_valid_with_a_token(program):
    with tempfile.NamedTemporaryFile("w") as tokens:
        print(TOKEN, file=tokens, flush=True)
        with Daemon(program, "--token-file", tokens.name) as daemon:
            is_valid(fetch(daemon, "/openapi.json"))


def a_broken_copy_is_invalid(document):
    components = {name: part for name, part in document["components"].items() if name != "headers"}
    assert judge(document | {"components": components})["document"]


def typed_examples(document, type_of):
    """TypeScript that compiles only if each op's example request fits its generated type."""
    ops = [path.rpartition("/")[2] for path in document["paths"] if re.fullmatch(r"/v1/ops/\w+", path)]
    for op in ops:
        if example := request_of(document, op).get("example"):
            name = type_of.format(op=op, Op="".join(word.capitalize() for word in op.split("_")))
            yield f"const example_of_{op}: {name} = {json.dumps(example)};\n"


def a_generated_client_works(daemon, document, caller):
    generate, type_of = GENERATORS[caller]
    # Below PREFIX, imports find its packages.
    with tempfile.TemporaryDirectory(dir=PREFIX) as folder:

        def run(*command):
            done = subprocess.run(
                command, cwd=folder, env=with_node(), capture_output=True, text=True, timeout=300, check=False
            )
            assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
            return done.stdout

        Path(folder, "openapi.json").write_text(json.dumps(document))
        source = (CALLERS / f"{caller}.ts").read_text() + "".join(typed_examples(document, type_of))
        Path(folder, "caller.ts").write_text(source.replace("localhost:8000", f"{daemon.host}:{daemon.port}"))
        for tool, *arguments in (generate.split(), [*COMPILE.split(), "caller.ts"]):
            run(PREFIX / "node_modules" / ".bin" / tool, *arguments)
        printed = run("node", "caller.js").splitlines()
        assert printed == CALLERS_PRINT, printed


def schema_cases(daemon, document):
    """Each is a name, a schema, a value, and whether the value should fit."""
    for op in fetch(daemon, "/v1/ops")["ops"]:
        request, reply = request_of(document, op["name"]), reply_of(document, op["name"], 200)
        for name, media in (("request", request), ("reply", reply)):
            if "example" in op:
                yield f"the example {name} of {op['name']}", media["schema"], media["example"], True
        for name, argument in request["schema"]["properties"].items():
            if "default" in argument:
                yield f"the default of {name} in {op['name']}", argument, argument["default"], True
    for rank in range(MAX_RANK + 1):
        body = {"x": json.loads("[" * rank + "1" + "]" * rank)}
        yield f"a tensor of rank {rank}", request_of(document, "identity")["schema"], body, True
    for op, body in WRONG_REQUESTS:
        yield f"{op} {body}", request_of(document, op)["schema"], body, False
        refusal = daemon.post(op, json.dumps(body).encode())
        schema = reply_of(document, op, refusal.status)["schema"]
        yield f"the refusal of {op} {body}", schema, json.loads(refusal.body), refusal.status != 200


def fits(errors, should_fit):
    assert (errors is None) == should_fit, errors or "the schema accepts it"


def checks(daemon):
    install()
    document = fetch(daemon, "/openapi.json")
    yield "the document is valid", partial(is_valid, document)
    yield "it is valid with a token file", partial(is_valid_with_a_token, daemon.command[0])
    yield "the validator refuses a broken copy", partial(a_broken_copy_is_invalid, document)
    for caller in GENERATORS:
        yield f"the client of {caller} works", partial(a_generated_client_works, daemon, document, caller)
    cases = list(schema_cases(daemon, document))
    verdicts = judge(document, [case[1:3] for case in cases])["cases"]
    for (name, _, _, should_fit), errors in zip(cases, verdicts, strict=True):
        yield name, partial(fits, errors, should_fit)
