// Window functions over rows that are sorted by partition and order.

import { arena, copyArray, tabulate, withScratch } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { asInt32, flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { vectorOf } from '../../columnar/values.js';
import type { NumberVector } from '../../columnar/vector.js';
import { type Batch, indexedVector, isShared, type Vector } from '../../columnar/vector.js';
import { doubleWords } from '../../columnar/words.js';
import { timeZone } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import { isFloating, isNumberLike } from '../../core/types.js';
import type { RowRanges } from '../../functions/definition.js';
import { findFunction } from '../../functions/registry.js';
import { describe } from '../../logical/evaluate.js';
import {
  type Column,
  type Expr,
  type Literal,
  type SortKey,
  type WindowCall,
  windowParts,
} from '../../logical/expression.js';
import { IntegerKeys } from '../hashing/integer-coding.js';
import { KeyIndex } from '../hashing/key-index.js';
import { positionsOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { rowComparator } from '../sorting/row-comparator.js';
import { aggregateOverFrames } from './frame-aggregates.js';

/** Makes each row whose code differs from the one before a start. */
function markStarts(start: number, end: number, _: number, codes: Int32Array, starts: Int32Array) {
  for (let row = Math.max(1, start); row < end; row++) if (codes[row] !== codes[row - 1]) starts[row] = row;
  return 0;
}

function spreadStarts(start: number, end: number, before: number, starts: Int32Array) {
  let latest = before;
  for (let row = start; row < end; row++) starts[row] = latest = Math.max(latest, starts[row]);
  return latest;
}

/** Counts rows from the last. */
function findEnds(start: number, end: number, after: number, starts: Int32Array, ends: Int32Array) {
  let next = after || starts.length;
  for (let row = starts.length - 1 - start; row >= starts.length - end; row--) {
    ends[row] = next;
    if (starts[row] === row) next = row;
  }
  return next;
}

function shiftRows(
  start: number,
  end: number,
  _: number,
  { starts, ends }: RowRanges,
  shift: number,
  edges: Int32Array,
) {
  for (let row = start; row < end; row++) edges[row] = Math.max(starts[row], Math.min(ends[row], row + shift));
  return 0;
}

/** A frame that ends before it starts is empty. */
function raiseToStarts(start: number, end: number, _: number, starts: Int32Array, ends: Int32Array): number {
  for (let row = start; row < end; row++) ends[row] = Math.max(ends[row], starts[row]);
  return 0;
}

/** Words that are equal for two rows exactly when their values are. */
function equalityWords(key: Vector, type: DataType): Int32Array[] {
  if (isShared(key)) return [asInt32(key.rows)];
  if (isFloating(type)) return doubleWords(flatten(key) as NumberVector);
  if (!isNumberLike(type)) return [new KeyIndex([type]).add([key], key.length)];
  const integers = new IntegerKeys(key, type);
  return integers.wordsIn(integers.widened(undefined));
}

/** The runs of rows with equal keys, inside the runs of `outer`. */
function runsOf(keys: readonly Vector[], types: readonly DataType[], outer: RowRanges): RowRanges {
  if (keys.length === 0) return outer;
  const { length } = outer.starts;
  const starts = copyArray(outer.starts, arena);
  const ends = arena.allocate(Int32Array, length);
  withScratch(() => {
    for (const codes of keys.flatMap((key, i) => equalityWords(key, types[i])))
      inSlices(markStarts, length, codes, starts);
  });
  inSlices(spreadStarts, length, starts);
  inSlices(findEnds, length, starts, ends);
  return { starts, ends };
}

export class SortedRows {
  readonly partitions: RowRanges;
  #peers: RowRanges | undefined;
  readonly #orderBy: readonly SortKey[];

  constructor(
    private readonly batch: Batch,
    private readonly input: readonly Column[],
    first: WindowCall,
  ) {
    const { partitionBy, orderBy } = windowParts(first);
    const all = {
      starts: arena.allocate(Int32Array, batch.rowCount),
      ends: arena.allocate(Int32Array, batch.rowCount).fill(batch.rowCount),
    };
    this.partitions = this.#runs(partitionBy, all);
    this.#orderBy = orderBy;
  }

  compute(call: WindowCall, task: TaskContext): Vector {
    const { args } = windowParts(call);
    const vectors = args.map(this.#vector);
    const definition = findFunction(call.name)!;
    if (definition.kind !== 'window') return aggregateOverFrames(call, vectors, this.#frames(call), task);
    const layout = {
      rowCount: this.batch.rowCount,
      partitions: this.partitions,
      peers: this.peers,
      frames: () => this.#frames(call),
    };
    const bound = {
      args: args.map(describe),
      type: call.type,
      zone: timeZone(call.zone ?? 'UTC'),
      ignoreNulls: call.ignoreNulls,
    };
    return definition.overloads[call.overload].compute(layout, vectors, bound);
  }

  readonly #vector = (expr: Expr): Vector =>
    expr.kind === 'Column'
      ? this.batch.columns[positionsOf(this.input).get(expr.id)!]
      : indexedVector(vectorOf([(expr as Literal).value], expr.type), arena.allocate(Uint8Array, this.batch.rowCount));

  readonly peers = () =>
    (this.#peers ??= this.#runs(
      this.#orderBy.map(({ expr }) => expr),
      this.partitions,
    ));

  #runs(keys: readonly Expr[], outer: RowRanges): RowRanges {
    const columns = keys.filter((key) => key.kind === 'Column');
    return runsOf(
      columns.map(({ id }) => this.batch.columns[positionsOf(this.input).get(id)!]),
      columns.map(({ type }) => type),
      outer,
    );
  }

  #frames(call: WindowCall): RowRanges {
    const { bounds } = windowParts(call);
    const { unit, start, end } = call.frame;
    const edge = (offset: number | 'value', side: keyof RowRanges, bound: Expr): Int32Array => {
      if (offset === 'value') return this.#edgeAtValue(bound, side);
      if (!Number.isFinite(offset)) return this.partitions[offset < 0 ? 'starts' : 'ends'];
      if (unit === 'range') return this.peers()[side];
      const edges = arena.allocate(Int32Array, this.batch.rowCount);
      inSlices(shiftRows, edges.length, this.partitions, offset + Number(side === 'ends'), edges);
      return edges;
    };
    const starts = edge(start, 'starts', bounds[0]);
    const ends = copyArray(edge(end, 'ends', bounds.at(-1)!), arena);
    inSlices(raiseToStarts, ends.length, starts, ends);
    return { starts, ends };
  }

  /** For each row, the first whose key is not before the bound or, for the end, is after it. */
  #edgeAtValue(bound: Expr, side: keyof RowRanges): Int32Array {
    const { rowCount } = this.batch;
    const { starts, ends } = this.partitions;
    const compare = rowComparator(
      [concatFlat([this.#vector(this.#orderBy[0].expr), this.#vector(bound)])],
      this.#orderBy,
    );
    const isBefore = (candidate: number, row: number) => {
      const order = compare(candidate, rowCount + row);
      return order < 0 || (order === 0 && side === 'ends');
    };
    let edge = 0;
    return tabulate(Int32Array, rowCount, (row) => {
      edge = Math.max(edge, starts[row]);
      while (edge < ends[row] && isBefore(edge, row)) edge++;
      return edge;
    });
  }
}
