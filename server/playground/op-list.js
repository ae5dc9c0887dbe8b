// The searchable list. The chosen op is the URL's fragment, so links and the back button work.
import { find, make, note } from "./dom.js";

/** @import { Op } from "./catalogue.js" */

const search = find("input", "search");
const list = find("div", "ops");
const entries = () => [...list.querySelectorAll("a")];
const activeEntry = () => entries().find((entry) => entry.ariaSelected === "true");

/**
 * The ops that hold every word of the query, with the closest names first.
 * @param {Op[]} ops
 * @param {string} query
 */
function matching(ops, query) {
  const words = query.toLowerCase().match(/\S+/g) ?? [];
  /** @param {string} text */
  const holdsAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  /** @param {Op} op */
  const closeness = (op) => Number(holdsAll(op.name)) + Number(op.name === words.join("_"));
  return ops
    .filter((op) => holdsAll(`${op.name} ${op.summary} ${op.steps ? "pipelines" : ""}`))
    .sort((a, b) => closeness(b) - closeness(a));
}

/** @param {HTMLAnchorElement | undefined} active The entry that Enter opens. */
function activate(active) {
  for (const entry of entries()) entry.ariaSelected = String(entry === active);
  search.setAttribute("aria-activedescendant", active?.id ?? "");
  active?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {Op} op
 * @param {Op} current
 */
function entryOf(op, current) {
  const { name, summary: title } = op;
  const ariaCurrent = String(op === current);
  const entry = make(
    "a",
    { id: `op-${name}`, href: `#${name}`, role: "option", tabIndex: -1, title, ariaCurrent },
    name,
  );
  if (op.steps) entry.append(make("small", {}, "pipeline"));
  return entry;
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
  const current = () => linked() ?? ops[0];
  const refill = () => {
    const found = matching(ops, search.value);
    list.replaceChildren(...found.map((op) => entryOf(op, current())));
    if (!found.length) list.append(note("Nothing matches."));
    activate(entries()[search.value ? 0 : found.indexOf(current())]);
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
