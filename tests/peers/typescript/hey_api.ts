// A call through the client of @hey-api/openapi-ts.
import { runDilate, type Tensor } from "./generated";

async function dilate(x: Tensor, strides: number[]) {
  const { data, error } = await runDilate({ baseUrl: "http://localhost:8000", body: { x, strides } });
  if (error) return error.code;
  return `${data.y?.dtype} ${JSON.stringify(data.y?.shape)} ${JSON.stringify(data.y?.data)}`;
}

// @ts-expect-error: the types must refuse an element that no dtype has.
const wrong: Tensor = [[1, null]];

async function main() {
  console.log(await dilate({ dtype: "float32", data: [[1, 2], [3, 4]] }, [1, 2]));
  console.log(await dilate([1, 2], [1, 2]));
}

main();
