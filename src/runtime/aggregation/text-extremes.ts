// MIN and MAX of strings, compared as bytes where they lie.
import { grown } from '../../columnar/allocator.js';
import { compareBytes } from '../../columnar/bytes.js';
import { vectorOf } from '../../columnar/values.js';
import { baseOf, type FlatVector, indexesOf, type TextVector, type Vector } from '../../columnar/vector.js';
import { BINARY, isText } from '../../core/types.js';
import type { AggregateCall } from '../../logical/expression.js';

export const isTextExtreme = ({ name, type, filtered }: AggregateCall) =>
  (name === 'min' || name === 'max') && isText(type) && !filtered;

const NONE = -1;

export class TextExtreme {
  readonly #best: (Uint8Array | undefined)[] = [];
  /** By group, the row of the batch in hand that beats `#best`. */
  #bestRows = new Int32Array(0);
  readonly #sign: number;

  constructor({ name }: AggregateCall) {
    this.#sign = name === 'max' ? 1 : -1;
  }

  update([input]: readonly Vector[], groups: Int32Array): void {
    const { bytes, offsets, nulls } = baseOf(input) as TextVector;
    const rows = indexesOf(input);
    // Copying each better value at once would make sorted input slow.
    const improved: number[] = [];
    for (let i = 0; i < groups.length; i++) {
      const row = rows ? rows[i] : i;
      const group = groups[i];
      if (nulls?.[row]) continue;
      if (group >= this.#bestRows.length) this.#bestRows = grown(this.#bestRows, group + 1, NONE);
      const rival = this.#bestRows[group];
      const kept = this.#best[group];
      const order =
        rival !== NONE
          ? compareBytes(bytes, offsets[row], offsets[row + 1], bytes, offsets[rival], offsets[rival + 1])
          : kept
            ? compareBytes(bytes, offsets[row], offsets[row + 1], kept, 0, kept.length)
            : this.#sign;
      if (order * this.#sign <= 0) continue;
      if (rival === NONE) improved.push(group);
      this.#bestRows[group] = row;
    }
    for (const group of improved) {
      this.#best[group] = bytes.slice(offsets[this.#bestRows[group]], offsets[this.#bestRows[group] + 1]);
      this.#bestRows[group] = NONE;
    }
  }

  result(groupCount: number): FlatVector {
    return vectorOf(
      Array.from({ length: groupCount }, (_, group) => this.#best[group] ?? null),
      BINARY,
    );
  }
}
