// A call through the types of openapi-typescript.
import createClient from "openapi-fetch";
import type { components, paths } from "./generated";

const client = createClient<paths>({ baseUrl: "http://localhost:8000" });

async function dilate(x: components["schemas"]["Tensor"], strides: number[]) {
  const { data, error } = await client.POST("/v1/ops/dilate", { body: { x, strides } });
  if (error) return error.code;
  // A reply in a binary format is typed as a string.
  const y = typeof data === "string" ? undefined : data.y;
  return `${y?.dtype} ${JSON.stringify(y?.shape)} ${JSON.stringify(y?.data)}`;
}

// @ts-expect-error: the types must refuse an element that no dtype has.
const wrong: components["schemas"]["Tensor"] = [[1, null]];

async function main() {
  console.log(await dilate({ dtype: "float32", data: [[1, 2], [3, 4]] }, [1, 2]));
  console.log(await dilate([1, 2], [1, 2]));
}

main();
