// The value of one row for each group: the one with the best key, or the first or last. Values may have any type.
// A group has the order code of its best key, and the position of that row in a log of values. Each batch appends its
// winners to the log, which is cut down to the current ones now and then.
import { arena, grown, scratch } from '../../columnar/allocator.js';
import type { RowOrder } from '../../columnar/compare-rows.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { bit } from '../../columnar/loops.js';
import { packingOf } from '../../columnar/pack.js';
import { gather } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { repeated, vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { ValueLog } from './lists.js';
import { OrderCodes } from './order-codes.js';
import { prefetch } from './prefetch.js';
import { addRows, presentRows } from './selecting.js';
import type { GroupedState } from './state.js';

export type Contest = Readonly<{
  type: DataType;
  /** Without one, all rows tie. A row whose key is NULL takes no part. */
  key?: Readonly<{ type: DataType; sign: number; of(values: Vector): Vector }>;
  lastWinsTies: boolean;
}>;

/** The log is cut down once it has this many rows for each group, and is large enough for that to matter. */
const MAX_ROWS_PER_GROUP = 4;
const MIN_CUT_BYTES = 1 << 20;

/** What the loop over a batch needs besides its arrays. */
class Round {
  /** Pairs of a group and a position in the log, whose row lost its place to a later one with the same inexact code. */
  rivals = new Int32Array(0);
  rivalLength = 0;
  /** The position that the first row of the batch would have in the log. Positions count from 1. */
  first = 1;
  compare: RowOrder = () => 0;

  constructor(
    readonly sign: number,
    readonly exactBound: number,
    readonly lastWinsTies: boolean,
  ) {}

  /** Whether a row takes the place of the one at `position`, whose inexact code is the same. */
  breakTie(group: number, row: number, position: number): boolean {
    if (position >= this.first) {
      const order = this.sign * this.compare(row, position - this.first);
      return order > 0 || (order === 0 && this.lastWinsTies);
    }
    if (this.rivalLength === this.rivals.length) this.rivals = grown(this.rivals, this.rivalLength + 64);
    this.rivals[this.rivalLength++] = group;
    this.rivals[this.rivalLength++] = position;
    return true;
  }
}

/** Lists each row that is the best of its group so far. `best` has a code and a position for each group. */
function listContenders(
  start: number,
  end: number,
  listed: number,
  round: Round,
  codes: Float64Array,
  groups: Int32Array,
  best: Float64Array,
  rows: Int32Array,
): number {
  const { sign, exactBound, lastWinsTies, first } = round;
  let count = listed;
  prefetch(start, end, groups, best, 2);
  for (let row = start; row < end; row++) {
    const at = groups[row] * 2;
    const code = (Number.isNaN(codes[row]) ? Number.POSITIVE_INFINITY : codes[row]) * sign;
    if (code <= best[at] && best[at + 1] !== 0) {
      if (code < best[at]) continue;
      if (!(Math.abs(code) < exactBound ? lastWinsTies : round.breakTie(groups[row], row, best[at + 1] | 0))) continue;
    }
    best[at] = code;
    best[at + 1] = first + row;
    rows[count++] = row;
  }
  return count;
}

/** Keeps the contenders that no later row has beaten, and gives them their positions in the log. */
function keepWinners(
  start: number,
  end: number,
  kept: number,
  first: number,
  groups: Int32Array,
  best: Float64Array,
  rows: Int32Array,
): number {
  let count = kept;
  for (let i = start; i < end; i++) {
    const row = rows[i];
    const at = groups[row] * 2 + 1;
    if (best[at] !== first + row) continue;
    best[at] = first + count;
    rows[count++] = row;
  }
  return count;
}

/** Writes each group plus 1 at the position of its row in the log. Lists the groups that have none. */
function markOwners(
  start: number,
  end: number,
  listed: number,
  best: Float64Array,
  owners: Int32Array,
  empty: Int32Array,
) {
  let count = listed;
  for (let group = start; group < end; group++) {
    const position = best[group * 2 + 1] | 0;
    if (position === 0) empty[count++] = group;
    else owners[position - 1] = group + 1;
  }
  return count;
}

function listOwned(
  start: number,
  end: number,
  listed: number,
  owners: Int32Array,
  rows: Int32Array,
  groups: Int32Array,
) {
  let count = listed;
  for (let row = start; row < end; row++) {
    rows[count] = row;
    groups[count] = owners[row] - 1;
    count += bit(owners[row] !== 0);
  }
  return count;
}

function renumber(start: number, end: number, _: number, groups: Int32Array, best: Float64Array): number {
  for (let i = start; i < end; i++) best[groups[i] * 2 + 1] = i + 1;
  return 0;
}

export class BestRows implements GroupedState {
  #best = new Float64Array(0);
  #log: ValueLog;
  /** The size of the log when it was last cut down. */
  #cutBytes = 0;
  readonly #codes: OrderCodes | undefined;
  readonly #round: Round;

  constructor(private readonly contest: Contest) {
    const { type, key, lastWinsTies } = contest;
    this.#log = new ValueLog(type);
    this.#codes = key && new OrderCodes(key.type, key.sign);
    this.#round = new Round(key?.sign ?? 1, this.#codes?.exactBound ?? 1, lastWinsTies);
  }

  get byteSize(): number {
    return this.#best.byteLength + this.#log.byteSize + this.#round.rivals.byteLength;
  }

  add([values]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const { key } = this.contest;
    const keys = key?.of(values);
    const present = keys && keys !== values ? presentRows([keys]) : undefined;
    if (present) {
      addRows(this, [values], groups, groupCount, present);
      return;
    }
    this.#reserve(groupCount);
    const round = this.#round;
    round.first = this.#log.length + 1;
    if (keys) round.compare = rowOrderOf(keys, keys, key!.type);
    const codes = keys ? this.#codes!.codesOf(keys) : scratch.allocate(Float64Array, groups.length).fill(0);
    const rows = scratch.allocate(Int32Array, groups.length);
    const contenderCount = inSlices(listContenders, groups.length, round, codes, groups, this.#best, rows);
    // Where most rows win, weeding out the others would cost more than logging them.
    if (contenderCount * 2 > groups.length && groupCount > groups.length) this.#log.append(values);
    else {
      const winnerCount = inSlices(keepWinners, contenderCount, round.first, groups, this.#best, rows);
      this.#log.append(gather([values], rows.subarray(0, winnerCount))[0]);
    }
    const { length, byteSize } = this.#log;
    if (length > groupCount * MAX_ROWS_PER_GROUP && byteSize > Math.max(MIN_CUT_BYTES, this.#cutBytes * 2))
      this.#cutDown(groupCount);
  }

  result(groupCount: number): Vector {
    this.#reserve(groupCount);
    const { parts, groups, heldCount } = this.#winners(groupCount);
    const { type } = this.contest;
    const missing = repeated(vectorOf([null], type), groupCount - heldCount);
    return packingOf([...parts, missing], type).write(arena, groups);
  }

  #reserve(groupCount: number): void {
    if (groupCount * 2 > this.#best.length) this.#best = grown(this.#best, groupCount * 2);
  }

  #cutDown(groupCount: number): void {
    const { parts, groups, heldCount } = this.#winners(groupCount);
    inSlices(renumber, heldCount, groups, this.#best);
    this.#log = new ValueLog(this.contest.type);
    this.#log.append(packingOf(parts, this.contest.type).write(arena));
    this.#cutBytes = this.#log.byteSize;
  }

  /** The rows of the log that have won. `groups` has the group of each, and after those the groups without a row. */
  #winners(groupCount: number): Readonly<{ parts: Vector[]; groups: Int32Array; heldCount: number }> {
    this.#settleRivals();
    const owners = scratch.allocate(Int32Array, this.#log.length).fill(0);
    const empty = scratch.allocate(Int32Array, groupCount);
    const emptyCount = inSlices(markOwners, groupCount, this.#best, owners, empty);
    const groups = scratch.allocate(Int32Array, groupCount + 1);
    let position = 0;
    let heldCount = 0;
    const parts = this.#log.parts.map((part) => {
      const rows = scratch.allocate(Int32Array, part.length);
      const count = inSlices(listOwned, part.length, owners.subarray(position), rows, groups.subarray(heldCount));
      position += part.length;
      heldCount += count;
      return count === part.length ? part : gather([part], rows.subarray(0, count))[0];
    });
    groups.set(empty.subarray(0, emptyCount), heldCount);
    return { parts, groups: groups.subarray(0, groupCount), heldCount };
  }

  #settleRivals(): void {
    const round = this.#round;
    if (round.rivalLength === 0) return;
    const key = this.contest.key!;
    const keys = packingOf(this.#log.parts.map(key.of), key.type).write(arena);
    const compare = rowOrderOf(keys, keys, key.type);
    const { rivals, sign, lastWinsTies } = round;
    const best = this.#best;
    // Going backwards, a rival always came before the row that holds the place.
    for (let i = round.rivalLength - 2; i >= 0; i -= 2) {
      const at = rivals[i] * 2 + 1;
      const order = sign * compare(rivals[i + 1] - 1, (best[at] | 0) - 1);
      if (order > 0 || (order === 0 && !lastWinsTies)) best[at] = rivals[i + 1];
    }
    round.rivalLength = 0;
  }
}

/** The greatest value, or the least if `sign` is negative. */
export const extremes = (type: DataType, sign: number) =>
  new BestRows({ type, key: { type, sign, of: (values) => values }, lastWinsTies: false });
