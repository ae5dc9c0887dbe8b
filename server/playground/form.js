// The fields of one op.
import { find } from "./dom.js";
import { Field } from "./field.js";

/**
 * @import { Op } from "./catalogue.js"
 * @import { FieldListener } from "./field.js"
 */

export class Form {
  /** @type {Field[]} */
  fields = [];

  /**
   * Shows the op's example.
   * @param {Op} op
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
    this.setTexts(op.example);
    this.#show();
  }

  #show() {
    find("div", "fields").replaceChildren(...this.fields.map(({ element }) => element));
  }

  /** @param {string} name */
  field(name) {
    return this.fields.find((field) => field.name === name);
  }

  /** @param {Map<string, string>} texts The JSON of each argument. Other fields are emptied. */
  setTexts(texts) {
    for (const field of this.fields) field.setText(texts.get(field.name) ?? "");
  }

  /**
   * Adds a field to the variadic argument.
   * @param {string} [wanted] Its name, if that is free and the op takes any name.
   */
  addTensor(wanted) {
    const { variadic } = this;
    if (!variadic) throw new Error(`${this.op.name} takes no more tensors`);
    let name = this.isNumbered ? undefined : wanted;
    for (let number = 0; name === undefined || this.field(name); number++) name = `${variadic.name}${number}`;
    const field = new Field(name, variadic, this.listener);
    this.fields.splice(this.fields.findLastIndex(({ argument }) => argument === variadic) + 1, 0, field);
    this.#show();
    return field;
  }

  removeVariadicFields() {
    this.fields = this.fields.filter(({ argument }) => argument !== this.variadic);
    this.#show();
  }
}
