// One argument in the form. It holds either text or a tensor from a file.
import { make, note, options } from "./dom.js";
import { layOut } from "./json-text.js";
import { acceptDrops, chooseFiles } from "./upload.js";

/**
 * @import { Argument } from "./catalogue.js"
 * @import { Tensor } from "./tensor.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {object} FieldListener
 * @property {(files: File[], field: Field) => void} onFiles
 * @property {() => void} onEdit
 */

const MAX_LINES = 10;
let fieldCount = 0;

/** @param {Argument} argument */
function controlOf({ kind, choices, default: fallback }) {
  if (choices || kind === "boolean") {
    const words =
      choices?.map((word) => new Option(word, JSON.stringify(word))) ?? options(["true", "false"]);
    return make("select", {}, new Option(fallback ? `default (${JSON.parse(fallback)})` : "", ""), ...words);
  }
  const properties = { placeholder: fallback ?? "", spellcheck: false, autocapitalize: "off" };
  return kind.startsWith("tensor") ? make("textarea", { ...properties, rows: 1 }) : make("input", properties);
}

export class Field {
  /** @type {{upload: Upload, tensor: Tensor, isPhoto: boolean} | undefined} */
  source;
  #file = make("div", { className: "file", hidden: true });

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
    this.control = controlOf(argument);
    this.control.id = `field-${++fieldCount}`;
    this.control.addEventListener("input", () => {
      this.#fitLines();
      listener.onEdit();
    });
    const summary = Object.assign(note(argument.summary), { id: `${this.control.id}-summary` });
    this.control.setAttribute("aria-describedby", summary.id);
    this.element = make("div", { className: "field" }, this.#heading(), this.control, this.#file, summary);
    if (this.isTensor) acceptDrops(this.element, (files) => listener.onFiles(files, this));
  }

  #heading() {
    const { kind, required } = this.argument;
    const label = make("label", { htmlFor: this.control.id }, this.name);
    const detail = make("small", {}, `${this.isTensor ? "tensor" : kind}${required ? "" : ", optional"}`);
    const onclick = () => chooseFiles((files) => this.listener.onFiles(files, this));
    const choose = make(
      "button",
      { type: "button", className: "quiet", ariaLabel: `File for ${this.name}`, onclick },
      "File…",
    );
    return make("div", { className: "heading" }, label, detail, this.isTensor ? choose : "");
  }

  #fitLines() {
    if (this.control instanceof HTMLTextAreaElement) {
      this.control.rows = Math.min(MAX_LINES, this.control.value.split("\n").length);
    }
  }

  /** The text as JSON, or "" where there is none. A list may be typed without its brackets. */
  get json() {
    const text = this.source ? "" : this.control.value.trim();
    const isBareList =
      /^[^[{]/.test(text) &&
      text !== "null" &&
      (["integers", "numbers"].includes(this.argument.kind) || text.includes(","));
    return isBareList ? `[${text}]` : text;
  }

  /** @param {string} json */
  setText(json) {
    this.control.value = layOut(json);
    this.#fitLines();
    this.#setSource(undefined);
  }

  /**
   * @param {Upload} upload
   * @param {Tensor} tensor
   */
  setFile(upload, tensor) {
    const source = { upload, tensor, isPhoto: upload.isPhoto };
    const members = make(
      "select",
      { ariaLabel: `Tensor for ${this.name}` },
      ...options(upload.tensors.map(({ name }) => name)),
    );
    members.hidden = upload.tensors.length === 1;
    members.selectedIndex = upload.tensors.indexOf(tensor);
    members.addEventListener("input", () => {
      source.tensor = upload.tensors[members.selectedIndex];
      this.listener.onEdit();
    });
    const onclick = () => {
      this.#setSource(undefined);
      this.control.focus();
      this.listener.onEdit();
    };
    const remove = make(
      "button",
      { type: "button", className: "quiet", ariaLabel: `Remove the file from ${this.name}`, onclick },
      "Remove",
    );
    this.#file.replaceChildren(make("span", {}, upload.file.name), members, remove);
    this.#setSource(source);
  }

  /** @param {Field["source"]} source */
  #setSource(source) {
    this.source = source;
    this.control.hidden = Boolean(source);
    this.#file.hidden = !source;
  }
}
