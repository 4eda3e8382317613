// A bitmap of a join's integer build keys. It drops probe rows that cannot match, as early in their plan as possible.
import { scratch } from '../../columnar/allocator.js';
import { flatten, gatherBatch } from '../../columnar/select.js';
import { numberRange } from '../../columnar/statistics.js';
import {
  baseOf,
  type NumberLane,
  type NumberVector,
  numberVector,
  readWide,
  type Vector,
  type WideVector,
} from '../../columnar/vector.js';
import { compile, js } from '../../functions/code.js';
import { layoutOf } from '../kernels/generator.js';
import { mapping } from '../operators/emit.js';
import type { Step } from '../task-context.js';

export type KeyBitmap = Readonly<{ min: number; max: number; bits: Int32Array; keyCount: number }>;

const MAX_BITS = 1 << 27;
/** A filter that has passed this share of its first rows is not worth its cost. */
const [TRIAL_ROWS, MAX_PASSING_SHARE] = [16_000, 0.7];

export function bitmapOf(keys: NumberLane): KeyBitmap | undefined {
  const [min, max] = keys.length === 0 ? [0, 0] : numberRange(keys, null);
  if (max - min >= MAX_BITS || !Number.isSafeInteger(min) || !Number.isSafeInteger(max)) return undefined;
  const bits = new Int32Array(((max - min) >> 5) + 1);
  for (let row = 0; row < keys.length; row++) bits[(keys[row] - min) >> 5] |= 1 << (keys[row] - min);
  return { min, max, bits, keyCount: keys.length };
}

type Loop = (vector: Vector, base: NumberVector, bitmap: KeyBitmap, selected: Int32Array) => number;

const loopSource = (
  isIndexed: boolean,
  hasNulls: boolean,
) => js`function ({ rows, length }, { values, nulls }, { min, max, bits }, selected) {
  const last = max - min;
  let count = 0;
  for (let row = 0; row < length; row++) {
    const at = ${isIndexed ? js`rows[row]` : js`row`};
    const offset = values[at] - min;
    selected[count] = row;
    if (${hasNulls ? js`nulls[at] === 0 && ` : js``}offset >= 0 && offset <= last) count += (bits[offset >> 5] >>> offset) & 1;
  }
  return count;
}`;

/** Rounding moves no wide value into the bitmap's range. */
function narrowed(vector: Vector): Vector {
  const base = baseOf(vector);
  if (base.form !== 'wide') return vector;
  const { words, nulls, length } = flatten(vector) as WideVector;
  return numberVector(
    Float64Array.from({ length }, (_, row) => Number(readWide(words, row))),
    nulls,
  );
}

export type KeyFilter = Readonly<{
  bitmap: KeyBitmap;
  /** Set below an operator that would compute wrong values from only some of a key's rows. */
  isMandatory: boolean;
}>;

export function keyFilterStep({ bitmap, isMandatory }: KeyFilter, position: number, next: Step): Step {
  const loops = new Map<string, Loop>();
  let [seen, passed] = [0, 0];
  return mapping(next, (batch) => {
    if (!isMandatory && seen > TRIAL_ROWS && passed > seen * MAX_PASSING_SHARE) return batch;
    const vector = narrowed(batch.columns[position]);
    const base = baseOf(vector) as NumberVector;
    const layout = layoutOf(vector);
    if (!loops.has(layout))
      loops.set(layout, compile(loopSource(vector.form === 'indexed', base.nulls !== null), layout));
    const selected = scratch.allocate(Int32Array, batch.rowCount);
    const count = loops.get(layout)!(vector, base, bitmap, selected);
    seen += batch.rowCount;
    passed += count;
    return count === batch.rowCount ? batch : gatherBatch(batch, selected.subarray(0, count));
  });
}
