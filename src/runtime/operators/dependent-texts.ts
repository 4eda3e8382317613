// In `GROUP BY id, name, address` the numbers nearly always decide the group. Keeping each group's text and comparing
// later rows with it is much cheaper than hashing that text.
import { grown } from '../../columnar/allocator.js';
import { copyWords, viewOf } from '../../columnar/select.js';
import { equalWords } from '../../columnar/text-set.js';
import { baseOf, type TextVector, textVector, type Vector } from '../../columnar/vector.js';

/** One text column, with a value for each group. */
export class DependentText {
  #offsets = new Int32Array(1);
  #bytes = new Uint8Array(0);
  #nulls = new Uint8Array(0);

  /** Stores the values of new groups, which are numbered from `known` on. Gives false if a row differs from its group. */
  add(vector: Vector, ids: Int32Array, known: number): boolean {
    const { bytes, offsets, nulls } = baseOf(vector) as TextVector;
    const rows = vector.form === 'indexed' ? vector.rows : undefined;
    if (known + ids.length >= this.#offsets.length) {
      this.#offsets = grown(this.#offsets, known + ids.length + 1);
      this.#nulls = grown(this.#nulls, this.#offsets.length);
    }
    const [source, starts, storedNulls] = [viewOf(bytes), this.#offsets, this.#nulls];
    let [stored, size, previous] = [viewOf(this.#bytes), known, -1];
    for (let i = 0; i < ids.length; i++) {
      const row = rows ? rows[i] : i;
      const id = ids[i];
      if (row === previous && id === ids[i - 1]) continue;
      previous = row;
      const isNull = nulls ? nulls[row] : 0;
      const start = offsets[row];
      const end = isNull ? start : offsets[row + 1];
      if (id < size) {
        const isAsLong = storedNulls[id] === isNull && starts[id + 1] - starts[id] === end - start;
        if (isAsLong && equalWords(source, start, end, stored, starts[id] - start)) continue;
        return false;
      }
      storedNulls[id] = isNull;
      starts[++size] = starts[id] + end - start;
      if (starts[size] > this.#bytes.length) stored = viewOf((this.#bytes = grown(this.#bytes, starts[size])));
      copyWords(source, start, end, stored, starts[id]);
    }
    return true;
  }

  /** The values of the first `count` groups. */
  vector(count: number): TextVector {
    const nulls = this.#nulls.subarray(0, count);
    const offsets = this.#offsets.subarray(0, count + 1);
    return textVector(offsets, this.#bytes.subarray(0, offsets[count]), nulls.includes(1) ? nulls : null);
  }
}
