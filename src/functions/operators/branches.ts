// Implementations on vectors of the functions that evaluate an operand only for the rows that reach it.

import { scratch } from '../../columnar/allocator.js';
import type { Part } from '../../columnar/interleave.js';
import { interleave } from '../../columnar/interleave.js';
import { bit } from '../../columnar/loops.js';
import {
  eitherFlag,
  flaggedRows,
  flagsOf,
  negatedFlags,
  newFlags,
  trueOrUnknown,
  unlessEmpty,
} from '../../columnar/null-flags.js';
import { flatten, gather, nullsOf, pick, scatter } from '../../columnar/select.js';
import type { Nulls, NumberVector, Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { BoundCall, LazyOperand, VectorImplementation } from '../definition.js';

type LazyImplementation = VectorImplementation<LazyOperand>;

/** The rows that no operand has decided yet. */
class OpenRows {
  /** Undefined while they are all rows. */
  rows: Int32Array | undefined;

  get isEmpty(): boolean {
    return this.rows?.length === 0;
  }

  /** The flags are by open row. */
  where(flags: Uint8Array, wanted: 0 | 1): Int32Array {
    const places = flaggedRows(flags, wanted);
    return this.rows ? pick(this.rows, places, scratch) : places;
  }

  keep(flags: Uint8Array, wanted: 0 | 1): void {
    this.rows = this.where(flags, wanted);
  }

  /** Writes a flag for each open row to its place among all rows. */
  write(flags: Uint8Array, target: Uint8Array): void {
    if (this.rows) scatter(flags, this.rows, target);
    else target.set(flags);
  }
}

export const caseOnVectors =
  ({ type }: BoundCall): LazyImplementation =>
  (args, rowCount) => {
    const open = new OpenRows();
    const parts: Part[] = [];
    for (let i = 0; i + 1 < args.length && !open.isEmpty; i += 2) {
      const holds = flagsOf(args[i](open.rows));
      const rows = open.where(holds, 1);
      if (rows.length === 0) continue;
      parts.push({ rows, values: args[i + 1](rows) });
      open.keep(holds, 0);
    }
    parts.push({ rows: open.rows, values: args.at(-1)!(open.rows) });
    return interleave(parts, rowCount, type);
  };

export const coalesceOnVectors =
  ({ type }: BoundCall): LazyImplementation =>
  (args, rowCount) => {
    const open = new OpenRows();
    const parts: Part[] = [];
    for (const arg of args) {
      const values = arg(open.rows);
      const nulls = unlessEmpty(nullsOf(values));
      if (!nulls) return interleave([...parts, { rows: open.rows, values }], rowCount, type);
      parts.push({ rows: open.where(nulls, 0), values: gather([values], flaggedRows(nulls, 0))[0] });
      open.keep(nulls, 1);
    }
    return interleave(parts, rowCount, type);
  };

export const eltOnVectors =
  ({ type }: BoundCall): LazyImplementation =>
  ([position, ...choices], rowCount) => {
    const { values, nulls } = flatten(position()) as NumberVector;
    const isChosen = newFlags(rowCount);
    for (let row = 0; row < rowCount; row++)
      if (!nulls?.[row] && (values[row] < 1 || values[row] > choices.length))
        throw outsideChoices(values[row], choices.length);
    const parts = choices.map((choice, i) => {
      for (let row = 0; row < rowCount; row++) isChosen[row] = bit(values[row] === i + 1 && !nulls?.[row]);
      const rows = flaggedRows(isChosen, 1);
      return { rows, values: choice(rows) };
    });
    return interleave(parts, rowCount, type);
  };

export const outsideChoices = (position: number, count: number) =>
  new SqlError('INVALID_ARRAY_INDEX', `Position ${position} is outside the ${count} choices.`);

/** OR if true decides, and AND if false does. */
export const connectiveOnVectors =
  (decisive: boolean): VectorImplementation<(rows?: Int32Array) => Vector> =>
  (args, rowCount) => {
    const open = new OpenRows();
    const isDecided = newFlags(rowCount);
    let isUnknown: Nulls = null;
    for (const [i, arg] of args.entries()) {
      if (open.isEmpty) break;
      const booleans = flatten(arg(open.rows));
      const decides = flagsOf(booleans, decisive);
      open.write(decides, isDecided);
      if (booleans.nulls) {
        const isNull = newFlags(rowCount);
        open.write(booleans.nulls, isNull);
        isUnknown = eitherFlag(isUnknown, isNull);
      }
      if (i + 1 < args.length) open.keep(decides, 0);
    }
    const { nulls } = trueOrUnknown(isDecided, isUnknown, null);
    return numberVector(decisive ? isDecided : negatedFlags(isDecided), nulls);
  };
