// MIN and MAX of strings, compared as bytes where they lie.
import { compareBytes } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import { baseOf, type FlatVector, type TextVector, type Vector } from '../../columnar/vector.js';
import { BINARY, isText } from '../../core/types.js';
import type { AggregateCall } from '../../logical/expression.js';

export const isTextExtreme = ({ name, type, filtered }: AggregateCall) =>
  (name === 'min' || name === 'max') && isText(type) && !filtered;

export class TextExtreme {
  readonly #best: (Uint8Array | undefined)[] = [];
  readonly #sign: number;

  constructor({ name }: AggregateCall) {
    this.#sign = name === 'max' ? 1 : -1;
  }

  update([input]: readonly Vector[], groups: Int32Array): void {
    const { bytes, offsets, nulls } = baseOf(input) as TextVector;
    const rows = input.form === 'indexed' ? input.rows : undefined;
    for (let i = 0; i < groups.length; i++) {
      const row = rows ? rows[i] : i;
      const best = this.#best[groups[i]];
      if (
        nulls?.[row] ||
        (best && this.#sign * compareBytes(bytes, offsets[row], offsets[row + 1], best, 0, best.length) <= 0)
      )
        continue;
      this.#best[groups[i]] = bytes.slice(offsets[row], offsets[row + 1]);
    }
  }

  result(groupCount: number): FlatVector {
    return vectorOf(
      Array.from({ length: groupCount }, (_, group) => this.#best[group] ?? null),
      BINARY,
    );
  }
}
