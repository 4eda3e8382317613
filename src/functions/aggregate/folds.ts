// Aggregates that condense a stream of numbers in bounded memory. What they keep depends on the order of the stream
// and on where it is cut, so they have no rollup: merging would make their answers vary with the number of threads.

import type { DataType } from '../../core/types.js';
import { arrayType, DOUBLE, INT } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import type { Accumulator } from '../definition.js';
import { defineAggregate } from '../definition.js';
import { toDouble } from './magnitudes.js';

export interface Fold {
  add(values: Float64Array, start: number, end: number): void;
  /** What it has condensed so far. It is empty for no values, and valid until the next call of any method. */
  condensed(): Float64Array;
  /** Starts afresh. */
  reset(): void;
  readonly byteSize: number;
}

/** `finish` is not called for a group without values. */
export function folding(fold: Fold, type: DataType, finish: (condensed: Float64Array) => Value): Accumulator {
  const read = toDouble(type);
  const single = new Float64Array(1);
  return {
    add(value: number | bigint) {
      single[0] = read(value);
      fold.add(single, 0, 1);
    },
    result() {
      const condensed = fold.condensed();
      return condensed.length > 0 ? finish(condensed) : null;
    },
  };
}

/** The aggregate takes a value and the constant that `create` gets, and gives what the fold has condensed. */
export const defineFolding = (name: string, create: (setting: number) => Fold) =>
  defineAggregate({
    name,
    dependsOnOrder: true,
    params: [ANY, INT],
    returns: arrayType(DOUBLE, false),
    nullable: 'never',
    bind:
      ({ args }) =>
      () => {
        const { add, result } = folding(create(args[1].constant as number), args[0].type, (numbers) => [...numbers]);
        return { add, result: () => result() ?? [] };
      },
  });
