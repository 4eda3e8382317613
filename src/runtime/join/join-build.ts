// Builds a join's table, or one task's share of it.

import type { Allocator } from '../../columnar/allocator.js';
import { arena, byteSize, copyArrays, scratch, withScratch } from '../../columnar/allocator.js';
import { retain } from '../../columnar/concat.js';
import { packingOf } from '../../columnar/pack.js';
import { flatten, gather, gatherBatch, nullsOf, pick, sequence, sliceBatch } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import type { Batch, NumberLane, NumberVector, Vector } from '../../columnar/vector.js';
import { baseOf, numberVector } from '../../columnar/vector.js';
import { fillWhere } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isFloating, isNumberLike } from '../../core/types.js';
import type { JoinKey } from '../../optimizer/join-keys.js';
import { keepsUnmatchedProbeRows } from '../../physical/plan.js';
import { groupByIds, rowsWhere } from '../hashing/ids.js';
import { ascendStrictly, bitmapOf, findRanks, rankKeys } from '../hashing/key-filter.js';
import { KeyIndex } from '../hashing/key-index.js';
import { positionsOf, projectionOf } from '../kernels/expression.js';
import type { BuildInput, JoinKeys, KeyPart, Matches } from './join-table.js';
import { alternativesOf, partsOfRows, storedColumnsOf } from './join-table.js';
import { orderForRanges } from './range-join.js';

/** One of `count` tasks that number the keys. They all write into `matches`, each where its own ids lie. */
export type KeyShare = Readonly<{ index: number; count: number; matches: Matches }>;

/** What one task builds: the stored columns at these positions, and all of the keys, some of them or none. */
export type BuildShare = Readonly<{ columns: readonly number[]; keys: KeyShare | 'all' | 'none' }>;

export type BuiltShare = Readonly<{ rowCount: number; columns: readonly Vector[]; keys: JoinKeys | undefined }>;

/** The rows that can match, in order, and the id of each. `rows` is absent if that is all of them, and `ids` if they count up from 0. */
type Numbered = Readonly<{
  part: KeyPart;
  ids: Int32Array | undefined;
  rows: Int32Array | undefined;
  bitmaps: JoinKeys['bitmaps'];
}>;

/** A key index needs room for a whole batch of new keys, so larger batches would make it grow needlessly. */
const MAX_BATCH_ROWS = 64 * 1024;
/** Most builds have a key for each row, but a table for more than this many would be a waste if they do not. */
const MAX_EXPECTED_KEYS = 1 << 19;

/** The rows in which no key that must be present is NULL. Undefined when that is all of them. */
function rowsWithKeys(vectors: readonly Vector[], keys: readonly JoinKey[]): Int32Array | undefined {
  const nullable = vectors.filter((vector, i) => !keys[i].nullSafe && baseOf(vector).nulls);
  if (nullable.length === 0) return undefined;
  const marks = scratch.allocate(Int32Array, nullable[0].length).fill(0);
  for (const vector of nullable) fillWhere(nullsOf(vector)!, NOT_FOUND, marks);
  const rows = rowsWhere(marks, true);
  return rows.length === marks.length ? undefined : rows;
}

class KeyNumbering {
  readonly #types: readonly DataType[];
  /** The keys of the rows that can match, and where those rows are. */
  readonly #batches: Batch[] = [];
  /** Absent while all rows can match. */
  #rows: Int32Array | undefined;
  #presentCount = 0;

  constructor(
    private readonly keys: readonly JoinKey[],
    { join, input, batches, rowCount, task }: BuildInput,
  ) {
    const exprs = keys.map((key) => key[join.buildSide]);
    const project = projectionOf(exprs, input, task);
    this.#types = exprs.map(({ type }) => type);
    let firstRow = 0;
    for (const whole of batches) {
      for (let start = 0; start < whole.rowCount; start += MAX_BATCH_ROWS) {
        const batch = sliceBatch(whole, start, start + MAX_BATCH_ROWS);
        withScratch(() => this.#add({ rowCount: batch.rowCount, columns: project(batch) }, firstRow, rowCount));
        firstRow += batch.rowCount;
      }
    }
  }

  all(): Numbered {
    const count = this.#presentCount;
    const rows = this.#rows?.subarray(0, count);
    const integers = this.#integerKeys();
    const isAscending = integers.length === 1 && integers[0] !== undefined && ascendStrictly(integers[0]);
    const bitmaps = integers.map((values) => values && bitmapOf(values, isAscending));
    const [bitmap] = bitmaps;
    const lookup = bitmaps.length === 1 && bitmap && !bitmap.isFolded ? rankKeys(bitmap) : undefined;
    if (lookup && isAscending) return { part: { lookup, firstId: 0 }, ids: undefined, rows, bitmaps };
    const ids = arena.allocate(Int32Array, count);
    if (lookup) {
      findRanks(lookup, numberVector(integers[0]!), ids);
      return { part: { lookup, firstId: 0 }, ids, rows, bitmaps };
    }
    const index = new KeyIndex(this.#types, false, Math.min(count, MAX_EXPECTED_KEYS));
    let done = 0;
    for (const { columns, rowCount } of this.#batches) {
      withScratch(() => ids.set(index.add(columns, rowCount), done));
      done += rowCount;
    }
    return { part: { lookup: index.state, firstId: 0 }, ids, rows, bitmaps };
  }

  /** A part's first id is the count of rows in the parts before it, which no two parts need to tell each other. */
  share({ index: own, count }: KeyShare): Numbered {
    const index = new KeyIndex(this.#types, false, Math.min(Math.ceil(this.#presentCount / count), MAX_EXPECTED_KEYS));
    const ids = arena.allocate(Int32Array, this.#presentCount);
    const rows = arena.allocate(Int32Array, this.#presentCount);
    let firstId = 0;
    let seen = 0;
    let taken = 0;
    for (const { columns, rowCount } of this.#batches) {
      withScratch(() => {
        const byPart = groupByIds(partsOfRows(columns, this.#types, count), count, scratch);
        const mine = byPart.rows.subarray(byPart.starts[own], byPart.starts[own + 1]);
        ids.set(index.add(gather(columns, mine), mine.length), taken);
        const present = this.#rows?.subarray(seen) ?? sequence(seen, rowCount, scratch);
        rows.set(pick(present, mine, scratch), taken);
        firstId += byPart.starts[own];
        taken += mine.length;
      });
      seen += rowCount;
    }
    const bitmaps = own === 0 ? this.#integerKeys().map((values) => values && bitmapOf(values)) : [];
    return {
      part: { lookup: index.state, firstId },
      ids: ids.subarray(0, taken),
      rows: rows.subarray(0, taken),
      bitmaps,
    };
  }

  #add(batch: Batch, firstRow: number, totalRowCount: number): void {
    const present = rowsWithKeys(batch.columns, this.keys);
    if (present) this.#rows ??= sequence(0, totalRowCount, arena);
    if (this.#rows) {
      const all = sequence(firstRow, batch.rowCount, scratch);
      this.#rows.set(present ? pick(all, present, scratch) : all, this.#presentCount);
    }
    this.#batches.push(retain(present ? gatherBatch(batch, present) : batch));
    this.#presentCount += present?.length ?? batch.rowCount;
  }

  /** By key: all of its values, if they are integers in a narrow lane. */
  #integerKeys(): (NumberLane | undefined)[] {
    return this.#types.map((type, i) => {
      const parts = this.#batches.map(({ columns }) => columns[i]);
      const isInteger = !this.keys[i].nullSafe && isNumberLike(type) && !isFloating(type);
      if (!isInteger || parts.some((part) => baseOf(part).form !== 'number')) return undefined;
      return (flatten(packingOf(parts, type).write(arena)) as NumberVector).values;
    });
  }
}

const idsOfRowsIn = ({ part, ids }: Numbered) => ids ?? sequence(0, part.lookup.size, arena);

function matchesOf(numbered: Numbered): Matches & Readonly<{ maxCount: number }> {
  const { part, rows } = numbered;
  const grouped = groupByIds(idsOfRowsIn(numbered), part.lookup.size);
  return rows ? { ...grouped, rows: pick(rows, grouped.rows, arena) } : grouped;
}

/** Gives 0 if each id is its own position. */
function invert(start: number, end: number, before: number, ids: Int32Array, positions: Int32Array): number {
  let moved = before;
  for (let i = start; i < end; i++) {
    positions[ids[i]] = i;
    moved |= ids[i] ^ i;
  }
  return moved;
}

function rowsOfUniqueIds({ ids, rows }: Numbered): Int32Array | undefined {
  if (!ids) return rows;
  const positions = arena.allocate(Int32Array, ids.length);
  if (inSlices(invert, ids.length, ids, positions) === 0) return rows;
  return rows ? pick(rows, positions, arena) : positions;
}

/** Writes a part's matches into those of the whole table. It has a place for each of its rows, used or not. */
function placeMatches(numbered: Numbered, firstId: number, whole: Matches): number {
  const { starts, rows, maxCount } = matchesOf(numbered);
  whole.rows.set(rows, firstId);
  for (let id = 0; id <= rows.length; id++)
    whole.starts[firstId + id] = firstId + starts[Math.min(id, starts.length - 1)];
  return maxCount;
}

function keysOfAlternatives(built: BuildInput): JoinKeys {
  const numbered = alternativesOf(built.join).map((keys) => {
    const own = new KeyNumbering(keys, built).all();
    return { ...own, ids: idsOfRowsIn(own) };
  });
  const total = numbered.reduce((sum, { ids }) => sum + ids.length, 0);
  const matches = { starts: arena.allocate(Int32Array, total + 1), rows: arena.allocate(Int32Array, total) };
  const alternatives: KeyPart[][] = [];
  const idsOfRows: Int32Array[] = [];
  let firstId = 0;
  let maxMatches = 0;
  for (const each of numbered) {
    maxMatches += placeMatches(each, firstId, matches);
    alternatives.push([{ ...each.part, firstId }]);
    const idsOfAll = arena.allocate(Int32Array, built.rowCount).fill(NOT_FOUND);
    for (let i = 0; i < each.ids.length; i++) idsOfAll[each.rows?.[i] ?? i] = firstId + each.ids[i];
    idsOfRows.push(idsOfAll);
    firstId += each.ids.length;
  }
  return { alternatives, idsOfRows, matches, maxMatches, bitmaps: [] };
}

function keysOf(built: BuildInput, share: KeyShare | 'all'): JoinKeys {
  const { join } = built;
  if (join.alternatives) return keysOfAlternatives(built);
  const numbering = new KeyNumbering(join.keys, built);
  const numbered = share === 'all' ? numbering.all() : numbering.share(share);
  const { part, ids } = numbered;
  const found = { alternatives: [[part]], bitmaps: keepsUnmatchedProbeRows(join) ? [] : numbered.bitmaps };
  if (share !== 'all') return { ...found, maxMatches: placeMatches(numbered, part.firstId, share.matches) };
  if (!ids || part.lookup.size === ids.length) return { ...found, rowOfId: rowsOfUniqueIds(numbered), maxMatches: 1 };
  const { starts, rows, maxCount } = matchesOf(numbered);
  const ordered = orderForRanges(built, { starts, rows }, maxCount);
  return { ...found, matches: { starts, rows: ordered?.rows ?? rows }, order: ordered?.order, maxMatches: maxCount };
}

/** `place` gives memory that other threads can read. */
export function buildJoinShare(
  built: BuildInput,
  share: BuildShare,
  place: (byteCount: number) => Allocator,
): BuiltShare {
  const { join, input, batches, rowCount } = built;
  const stored = storedColumnsOf(join, input);
  const packings = share.columns.map((position) => {
    const { id, type } = stored[position];
    const parts = batches.map(({ columns }) => columns[positionsOf(input).get(id)!]);
    return packingOf(keepsUnmatchedProbeRows(join) ? [...parts, vectorOf([null], type)] : parts, type);
  });
  const keys = share.keys === 'none' ? undefined : keysOf(built, share.keys);
  const allocator = place(packings.reduce((sum, { byteCount }) => sum + byteCount, byteSize(keys)));
  return { rowCount, columns: packings.map(({ write }) => write(allocator)), keys: copyArrays(keys, allocator) };
}
