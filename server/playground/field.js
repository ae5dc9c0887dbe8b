// One argument in the form. It holds either text or a tensor from a file.
import { make, note, options } from "./dom.js";
import { jsonOf, mistakeIn } from "./typed-text.js";
import { acceptDrops, chooseFiles } from "./upload.js";

/**
 * @import { Argument as Described } from "./catalogue.js"
 * @import { Tensor } from "./tensor.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {Described & {dtypes?: string[], shape?: (number | string | null)[]}} Argument
 *
 * @typedef {object} Source
 * @property {Upload} upload
 * @property {Tensor} tensor The one chosen from that upload.
 * @property {boolean} isPhoto
 * @property {Upload[]} uploads The same upload, and any other photos of its batch.
 *
 * @typedef {object} FieldListener
 * @property {(files: File[], field: Field) => void} onFiles
 * @property {() => void} onEdit
 */

const MAX_LINES = 10;
const MAX_LISTED_DTYPES = 3;
/** Where each of a file's tensors has a field, a menu in each would make the page crawl. */
const MAX_REPEATED_MENU = 32;
let fieldCount = 0;

/** @param {Argument} argument */
function controlOf({ kind, choices, dtypes, default: fallback }) {
  if (choices || kind === "boolean") {
    const words =
      choices?.map((word) => new Option(word, JSON.stringify(word))) ?? options(["true", "false"]);
    return make("select", {}, new Option(fallback ? `default (${JSON.parse(fallback)})` : "", ""), ...words);
  }
  const placeholder =
    fallback?.replace(/^null$/, "") ?? (dtypes?.includes("image") ? "Drop photos here" : "");
  const properties = { placeholder, spellcheck: false, autocapitalize: "off" };
  return kind.startsWith("tensor") ? make("textarea", { ...properties, rows: 1 }) : make("input", properties);
}

/** @param {string[]} dtypes */
function wordFor(dtypes) {
  if (dtypes.length && dtypes.length <= MAX_LISTED_DTYPES) return dtypes.join(" or ");
  const family = ["int", "float"].find(
    (word) => dtypes.length && dtypes.every((each) => each.includes(word)),
  );
  return family ? `${family === "int" ? "integer" : family} tensor` : "tensor";
}

/**
 * Such as "float32 [batch, 3, any], optional".
 * @param {Argument} argument
 */
function signatureOf({ kind, dtypes = [], shape, required }) {
  const isTensor = kind.startsWith("tensor");
  const type = isTensor ? wordFor(dtypes) : kind === "integers" && shape?.length === 0 ? "integer" : kind;
  const sizes =
    shape && (isTensor || shape.length) ? ` [${shape.map((size) => size ?? "any").join(", ")}]` : "";
  return `${type}${sizes}${required ? "" : ", optional"}`;
}

export class Field {
  /** @type {Source | undefined} */
  source;
  hasExampleText = false;
  #file = make("div", { className: "file", hidden: true });
  #exampleTag = make("small", { className: "tag", hidden: true }, "example");

  /**
   * @param {string} name It differs from the argument's where that takes several tensors.
   * @param {Argument} argument
   * @param {FieldListener} listener
   */
  constructor(name, argument, listener) {
    this.name = name;
    this.argument = argument;
    this.listener = listener;
    this.isTensor = argument.kind.startsWith("tensor");
    this.takesPhotos = Boolean(argument.dtypes?.includes("image"));
    this.control = controlOf(argument);
    this.control.id = `field-${++fieldCount}`;
    this.control.addEventListener("input", () => {
      this.hasExampleText = false;
      this.#refresh();
      listener.onEdit();
    });
    const summary = Object.assign(note(argument.summary), { id: `${this.control.id}-summary` });
    this.control.setAttribute("aria-describedby", summary.id);
    this.element = make("div", { className: "field" }, this.#heading(), this.control, this.#file, summary);
    if (this.isTensor) acceptDrops(this.element, (files) => listener.onFiles(files, this));
  }

  #heading() {
    const label = make("label", { htmlFor: this.control.id }, this.name);
    const detail = make("small", { className: "signature" }, signatureOf(this.argument));
    const onclick = () => chooseFiles((files) => this.listener.onFiles(files, this));
    const choose = make(
      "button",
      { type: "button", className: "quiet", ariaLabel: `File for ${this.name}`, onclick },
      "File…",
    );
    return make(
      "div",
      { className: "heading" },
      label,
      detail,
      this.#exampleTag,
      this.isTensor ? choose : "",
    );
  }

  #refresh() {
    if (this.control instanceof HTMLTextAreaElement) {
      this.control.rows = Math.min(MAX_LINES, this.control.value.split("\n").length);
    }
    this.control.hidden = Boolean(this.source);
    this.#file.hidden = !this.source;
    this.#exampleTag.hidden = !this.isExample;
  }

  /** The text as JSON, or "" where there is none. */
  get json() {
    return this.source ? "" : jsonOf(this.control.value, this.argument);
  }

  /** What keeps the text from being JSON, or "". */
  get mistake() {
    return this.source ? "" : mistakeIn(this.control.value, this.argument);
  }

  /** Whether a call would send the example's value. */
  get isExample() {
    return this.hasExampleText && !this.source;
  }

  get isEmpty() {
    return !this.source && !this.control.value.trim();
  }

  /** @param {boolean} isWrong */
  mark(isWrong) {
    this.control.ariaInvalid = String(isWrong);
    this.#file.classList.toggle("wrong", isWrong);
  }

  /**
   * @param {string} text
   * @param {boolean} [isExample]
   */
  setText(text, isExample = false) {
    this.control.value = text;
    this.hasExampleText = isExample;
    this.source = undefined;
    this.#refresh();
  }

  /**
   * @param {Upload} upload
   * @param {Tensor} tensor
   * @param {Upload[]} [morePhotos] They make a batch with the first.
   */
  setFile(upload, tensor, morePhotos = []) {
    this.source = { upload, tensor, isPhoto: upload.isPhoto, uploads: [upload, ...morePhotos] };
    const onclick = () => {
      this.source = undefined;
      this.#refresh();
      this.control.focus();
      this.listener.onEdit();
    };
    const remove = make(
      "button",
      { type: "button", className: "quiet", ariaLabel: `Remove the file from ${this.name}`, onclick },
      "Remove",
    );
    const names = this.source.uploads.map(({ file }) => file.name).join(", ");
    this.#file.replaceChildren(make("span", {}, names), remove, ...this.#tensorChoice(this.source));
    this.#refresh();
  }

  /**
   * A menu cuts a long name short, so the chosen one stands in full below it.
   * @param {Source} source
   */
  #tensorChoice(source) {
    const { tensors } = source.upload;
    const chosen = make("small", { className: "chosen" });
    const describe = () => {
      const { name, dtype, shapeText } = source.tensor;
      const count = source.uploads.length;
      chosen.textContent =
        count > 1
          ? `a batch of ${count} photos`
          : `${tensors.length > 1 ? `${name} ` : ""}${dtype} ${shapeText}`;
    };
    describe();
    if (tensors.length === 1 || (this.argument.kind === "tensors" && tensors.length > MAX_REPEATED_MENU))
      return [chosen];
    const menu = make(
      "select",
      { ariaLabel: `Tensor for ${this.name}` },
      ...options(tensors.map(({ name }) => name)),
    );
    menu.selectedIndex = tensors.indexOf(source.tensor);
    menu.addEventListener("input", () => {
      source.tensor = tensors[menu.selectedIndex];
      describe();
      this.listener.onEdit();
    });
    return [menu, chosen];
  }
}
