/** A growing list of numbers. It lies outside the JavaScript heap, whose limit a list of row numbers could exceed. */
export class NumberList {
  length = 0;
  #values = new Float64Array(6);

  /** Counts from the end, where the last number is at -1. Gives NaN before the first. */
  fromEnd(offset: number): number {
    return this.length + offset < 0 ? Number.NaN : this.#values[this.length + offset];
  }

  setFromEnd(offset: number, value: number): void {
    this.#values[this.length + offset] = value;
  }

  push(value: number): void {
    if (this.length === this.#values.length) {
      const grown = new Float64Array(this.length * 2);
      grown.set(this.#values);
      this.#values = grown;
    }
    this.#values[this.length++] = value;
  }

  toArray(): Float64Array {
    return this.#values.slice(0, this.length);
  }
}
