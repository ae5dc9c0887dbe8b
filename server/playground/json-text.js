// JSON handled as text. JSON.parse would round integers beyond 2^53, turn 1.0 into 1 and refuse NaN.

const TOKEN = /"(?:[^"\\]|\\.)*"|[[\]{},:]|[^\s"[\]{},:]+/g;

/**
 * The texts between the commas and colons of an array or an object.
 * @param {string} text
 */
export function itemsOf(text) {
  const items = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "[" || token === "{") {
      if (depth++ === 0) start = index + 1;
    } else if (token === "]" || token === "}" ? --depth === 0 : depth === 1 && /^[,:]$/.test(token)) {
      items.push(text.slice(start, index).trim());
      start = index + 1;
    }
  }
  return items.filter(Boolean);
}

/**
 * The text of each member of an object, in order.
 * @param {string} text
 * @returns {Map<string, string>}
 */
export function membersOf(text) {
  const items = itemsOf(text);
  return new Map(items.flatMap((item, i) => (i % 2 ? [[JSON.parse(items[i - 1]), item]] : [])));
}

/**
 * The text of a member of an object, or "{}" where there is none.
 * @param {string} text
 * @param {string} name
 */
export const memberOf = (text, name) => membersOf(text).get(name) ?? "{}";

/**
 * Lays a value out for editing: a matrix gets a line for each row, and an object one for each member.
 * @param {string} text
 * @param {string} [indent]
 * @returns {string}
 */
export function layOut(text, indent = "") {
  const inner = `${indent} `;
  if (text.startsWith("{")) {
    const lines = [...membersOf(text)].map(([name, value]) => {
      const label = `${JSON.stringify(name)}: `;
      return label + layOut(value, inner + " ".repeat(label.length));
    });
    return `{${lines.join(`,\n${inner}`)}}`;
  }
  if (!text.startsWith("[")) return text;
  const items = itemsOf(text).map((item) => layOut(item, inner));
  return `[${items.join(items[0]?.startsWith("[") ? `,\n${inner}` : ", ")}]`;
}
