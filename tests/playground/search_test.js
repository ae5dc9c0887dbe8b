// The list of ops, and its search.
import assert from "node:assert/strict";
import { test } from "node:test";
import { searchOps } from "../../server/playground/search.js";
import { daemon, pageTest } from "./suite.js";

const { ops } = await (await fetch(`${daemon.url}v1/ops`)).json();
const found = (query) => searchOps(ops, query).map(({ op }) => op.name);

pageTest("a search puts first the op that was meant", async (_, page) => {
  const meant = {
    topk: "top_k",
    "top-k": "top_k",
    nonzero: "argwhere",
    multiply: "mul",
    GatherND: "gather_nd",
    "sort sparse tensors": "sparse_sort",
    "sorting a sparse tensor quickly": "sparse_sort",
    "np.linalg.norm": "reduce_l2",
    "multiply matrices": "matmul",
    "resize images": "resize_image",
    concaten: "concat",
  };
  for (const [query, name] of Object.entries(meant)) {
    await page.fill("#search", query);
    assert.equal(await page.locator("#ops a").first().getAttribute("id"), `op-${name}`, query);
  }
  assert.equal(await page.textContent("#op-concat small"), "concatenate");
  await page.keyboard.press("Enter");
  await page.locator("h1", { hasText: /^concat$/ }).waitFor();
});

test("every name finds its op, behind at most an op that owns the name", () => {
  for (const { name, other_names: others = [] } of ops) {
    assert.equal(found(name)[0], name);
    for (const other of others) {
      const [first, second] = found(other);
      assert.equal(first === other && first !== name ? second : first, name, other);
    }
  }
});

test("more words matched rank higher, and too few find nothing", () => {
  const sorts = found("sparse sort");
  assert.ok(sorts.indexOf("sparse_coalesce") < sorts.indexOf("sort"));
  for (const query of ["sort zebra giraffe", "(*", "写真"]) assert.deepEqual(found(query), [], query);
});

pageTest("the list goes by family, with the recipes first", async (_, page) => {
  const groups = await page.$$eval("#ops [role=group]", (all) =>
    all.map((group) => [...group.children].map((child) => child.textContent)),
  );
  const membersOf = (family) => ops.filter((op) => op.family === family).map(({ name }) => name);
  const families = [...new Set(ops.filter((op) => !op.steps).map(({ family }) => family))];
  assert.deepEqual(groups, [
    ["Recipes", ...membersOf("Pipelines")],
    ...families.map((family) => [family, ...membersOf(family)]),
  ]);
  await page.focus("#search");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await page.locator("h1", { hasText: groups[0].at(-1) }).waitFor();
});

pageTest("a link by another name leads to the op", async (playground, page) => {
  await playground.choose("TopK");
  assert.match(await page.innerText("#unknown"), /named "TopK". Here is top_k instead/);
});
