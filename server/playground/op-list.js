// The searchable list. The chosen op is the URL's fragment, so links and the back button work.
import { find, make, note } from "./dom.js";
import { searchOps } from "./search.js";

/**
 * @import { Op } from "./catalogue.js"
 * @import { Hit } from "./search.js"
 */

const search = find("input", "search");
const list = find("div", "ops");
const entries = () => [...list.querySelectorAll("a")];
const activeEntry = () => entries().find((entry) => entry.ariaSelected === "true");

/** @param {HTMLAnchorElement | undefined} active The entry that Enter opens. */
function activate(active) {
  for (const entry of entries()) entry.ariaSelected = String(entry === active);
  search.setAttribute("aria-activedescendant", active?.id ?? "");
  active?.scrollIntoView({ block: "nearest" });
}

/** @param {Op} op */
function entryOf({ name, summary: title }) {
  return make("a", { id: `op-${name}`, href: `#${name}`, role: "option", tabIndex: -1, title }, name);
}

/** @param {Hit} hit */
function entryOfHit({ op, otherName }) {
  const entry = entryOf(op);
  const remark = op.steps ? "recipe" : otherName;
  if (remark) entry.append(make("small", {}, remark));
  return entry;
}

/**
 * The recipes, which are the folder's pipelines, and then each family in the daemon's order.
 * @param {Op[]} ops
 */
function familiesOf(ops) {
  /** @param {Op} op */
  const titleOf = (op) => (op.steps ? "Recipes" : op.family);
  const titles = new Set([...ops.filter((op) => op.steps), ...ops].map(titleOf));
  return [...titles].map((title) =>
    make(
      "div",
      { role: "group", ariaLabel: title },
      make("div", { className: "family", ariaHidden: "true" }, title),
      ...ops.filter((op) => titleOf(op) === title).map(entryOf),
    ),
  );
}

/** @param {KeyboardEvent} event */
function onSearchKey(event) {
  const active = activeEntry();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!active || (!step && event.key !== "Enter")) return;
  event.preventDefault();
  const all = entries();
  if (step) activate(all.at((all.indexOf(active) + step) % all.length));
  else active.click();
}

/** @param {KeyboardEvent} event */
function focusSearchOnSlash(event) {
  if (
    event.key !== "/" ||
    document.activeElement?.matches("textarea, input:not([type=range], [type=checkbox])")
  )
    return;
  event.preventDefault();
  search.focus();
  search.select();
}

/**
 * @param {Op[]} ops
 * @param {(op: Op) => void} onChosen
 */
export function startOpList(ops, onChosen) {
  const linked = () => ops.find((op) => `#${op.name}` === location.hash);
  const current = () => linked() ?? searchOps(ops, location.hash)[0]?.op ?? ops[0];
  const refill = () => {
    const query = search.value.trim();
    list.replaceChildren(...(query ? searchOps(ops, query).map(entryOfHit) : familiesOf(ops)));
    if (!list.firstChild) list.append(note("Nothing matches."));
    const currentId = `op-${current().name}`;
    for (const entry of entries()) entry.ariaCurrent = String(entry.id === currentId);
    activate(entries().find((entry) => query || entry.id === currentId));
  };
  const choose = () => {
    search.value = "";
    refill();
    const name = location.hash.slice(1);
    find("p", "unknown").textContent =
      name && !linked()
        ? `There is no op or pipeline named "${name}". Here is ${current().name} instead.`
        : "";
    onChosen(current());
  };
  search.addEventListener("input", refill);
  search.addEventListener("keydown", onSearchKey);
  // On a phone the list is open while the search has the focus, so a press must not take that away before its click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => find("h1", "name").focus());
  addEventListener("keydown", focusSearchOnSlash);
  addEventListener("hashchange", choose);
  choose();
}
