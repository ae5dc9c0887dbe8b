// The fields of one op.
import { find } from "./dom.js";
import { Field } from "./field.js";
import { layOut } from "./json-text.js";

/**
 * @import { Op } from "./catalogue.js"
 * @import { Argument, FieldListener } from "./field.js"
 * @import { Upload } from "./upload.js"
 *
 * @typedef {Pick<Op, "name" | "summary" | "steps" | "example"> & {arguments: Argument[], graph?: Upload}} FormOp
 *   With a graph, it is a dropped ONNX file.
 */

export class Form {
  /** @type {Field[]} */
  fields = [];
  /** How many sets of files are still being read. */
  openings = 0;
  /** @type {Promise<unknown>} */
  #lastOpening = Promise.resolve();

  /**
   * Starts with the op's example.
   * @param {FormOp} op
   * @param {FieldListener} listener
   */
  constructor(op, listener) {
    this.op = op;
    this.listener = listener;
    /** The argument that takes any number of tensors. */
    this.variadic = op.arguments.find(({ kind }) => kind === "tensors");
    const extraNames = [...op.example.keys()].filter(
      (key) => !op.arguments.some((each) => each.name === key && each !== this.variadic),
    );
    /** Whether those must be named x0, x1 and so on. */
    this.isNumbered = extraNames.includes(`${this.variadic?.name}0`);
    this.fields = op.arguments.flatMap((argument) =>
      (argument === this.variadic ? extraNames : [argument.name]).map(
        (name) => new Field(name, argument, listener),
      ),
    );
    for (const [name, json] of op.example) this.field(name)?.setText(layOut(json), true);
  }

  show() {
    find("div", "fields").replaceChildren(...this.fields.map(({ element }) => element));
  }

  /** @param {string} name */
  field(name) {
    return this.fields.find((field) => field.name === name);
  }

  /** The required fields that are empty. */
  get lacking() {
    return this.fields.filter(
      ({ argument, isEmpty }) => argument.required && argument !== this.variadic && isEmpty,
    );
  }

  /** The files that the fields hold, each once. */
  get uploads() {
    return [...new Set(this.fields.flatMap(({ source }) => source?.uploads ?? []))];
  }

  /** @param {Field[]} wrong */
  mark(wrong) {
    for (const field of this.fields) field.mark(wrong.includes(field));
  }

  /**
   * Files take their places in the order in which they were opened, however long each takes to read.
   * @param {() => Promise<void>} open
   */
  inTurn(open) {
    this.openings++;
    const opened = this.#lastOpening.then(open).finally(() => this.openings--);
    this.#lastOpening = opened.catch(() => {});
    return opened;
  }

  /** The example's tensors and settings were made for each other, and would quietly spoil a result of other data. */
  dropExample() {
    for (const field of this.fields) {
      if (field.isExample && (field.isTensor || field.argument.default)) field.setText("");
    }
  }

  /**
   * Adds a field to the variadic argument. It appears at the next show().
   * @param {string} [wanted] Its name, if that is free and the op takes any name.
   */
  addTensor(wanted) {
    const { variadic } = this;
    if (!variadic) throw new Error(`${this.op.name} takes no more tensors`);
    const taken = new Set(this.fields.map(({ name }) => name));
    let name = this.isNumbered ? undefined : wanted;
    for (let number = 0; name === undefined || taken.has(name); number++) name = `${variadic.name}${number}`;
    const field = new Field(name, variadic, this.listener);
    this.fields.splice(this.fields.findLastIndex(({ argument }) => argument === variadic) + 1, 0, field);
    return field;
  }

  /** @param {(field: Field) => boolean} [isUnwanted] */
  removeVariadicFields(isUnwanted = () => true) {
    this.fields = this.fields.filter((field) => field.argument !== this.variadic || !isUnwanted(field));
  }
}
