// The build side of a join, as plain data that all threads read.
// A probe row's key leads to an id, and an id to the build rows that may match.

import { hashRows } from '../../columnar/row-hashes.js';
import { inSlices } from '../../columnar/slices.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import { columnsIn, idsOf } from '../../logical/expression.js';
import type { HashJoin } from '../../physical/plan.js';
import type { KeyBitmap, RankedKeys } from '../hashing/key-filter.js';
import type { KeyIndexState } from '../hashing/key-index.js';
import type { TaskContext } from '../pipeline/task-context.js';

/** Gives ids from `firstId` on. A large table has several, each for the keys whose hash picks it. */
export type KeyPart = Readonly<{ lookup: RankedKeys | KeyIndexState; firstId: number }>;

/** Id i has the build rows `rows[starts[i]]` up to `rows[starts[i + 1]]`. */
export type Matches = Readonly<{ starts: Int32Array; rows: Int32Array }>;

export type JoinKeys = Readonly<{
  /** For each alternative of an OR of keys; any other join has one. */
  alternatives: readonly (readonly KeyPart[])[];
  /** With several alternatives: each one's id for each build row. */
  idsOfRows?: readonly Int32Array[];
  /** Absent when no id has two rows. */
  matches?: Matches;
  /** Without `matches`: the row of each id. Absent when they are the same. */
  rowOfId?: Int32Array;
  /** Set when the rows of each id are sorted, for a join on a range. */
  order?: RangeOrder;
  maxMatches: number;
  /** By key. */
  bitmaps: readonly (KeyBitmap | undefined)[];
}>;

/** `columns` has the `storedColumnsOf` the join, followed by a row of NULLs if the join pads with one. */
export type JoinTable = JoinKeys & Readonly<{ rowCount: number; columns: readonly Vector[] }>;

/** The columns of the build side that are read after a key has matched. */
export function storedColumnsOf(join: HashJoin, buildInput: readonly Column[]): Column[] {
  const read = idsOf([...join.output, ...columnsIn([join.condition])]);
  return buildInput.filter(({ id }) => read.has(id));
}

export const alternativesOf = (join: HashJoin) => join.alternatives ?? [join.keys];

function pickParts(start: number, end: number, _: number, hashes: Int32Array, partCount: number): number {
  // The highest bits have already chosen the bucket of a join that spills.
  for (let row = start; row < end; row++) hashes[row] = Math.imul((hashes[row] >>> 12) & 0x3ff, partCount) >>> 10;
  return 0;
}

/** The key part of each row, in scratch space. */
export function partsOfRows(keys: readonly Vector[], types: readonly DataType[], partCount: number): Int32Array {
  const parts = hashRows(keys, types, keys[0].length);
  inSlices(pickParts, parts.length, parts, partCount);
  return parts;
}

/** All rows of the build side, as a task that builds the table gets them. */
export type BuildInput = Readonly<{
  join: HashJoin;
  input: readonly Column[];
  batches: readonly Batch[];
  rowCount: number;
  task: TaskContext;
}>;

/**
 * By place in `Matches.rows`. `starts` ascend within the rows of each id. `ends` has a second value of each row, and
 * `previousGreater` the nearest earlier place whose end is greater, so that a search skips the rows that end too soon.
 */
export type RangeOrder = Readonly<{
  starts: Float64Array;
  ends: Float64Array;
  previousGreater: Int32Array;
  /** By bound: for text, the bytes with which all of its build values begin. */
  prefixes: readonly Uint8Array[];
}>;
