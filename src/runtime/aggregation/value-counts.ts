// The values of each group with how often each occurs, as a list of pairs.
import { arena, grown, scratch } from '../../columnar/allocator.js';
import { packingOf } from '../../columnar/pack.js';
import { gather, pick } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import { repeated } from '../../columnar/values.js';
import type { NumberLane, Vector } from '../../columnar/vector.js';
import { listVector, numberVector, structVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { BIGINT, INT, isFloating } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { negativeFrequency } from '../../functions/aggregate/value-counts.js';
import { firstRows } from '../hashing/ids.js';
import { KeyIndex } from '../hashing/key-index.js';
import { GroupLog, ValueLog } from './lists.js';
import type { GroupedState } from './state.js';

/** Counting goes on beyond this many pairs only while a lookup is cheap or most rows repeat a pair. */
const TRIAL_PAIRS = 1 << 14;
/** With fewer rows for each group, values seldom repeat. */
const MIN_ROWS_PER_GROUP = 32;
const MIN_COUNTED_ROWS = 4096;

const ONE = numberVector(Int32Array.of(1));

function countRows(start: number, end: number, _: number, ids: Int32Array, counts: Float64Array): number {
  for (let row = start; row < end; row++) counts[ids[row]]++;
  return 0;
}

function addWeights(start: number, end: number, _: number, ids: Int32Array, weights: NumberLane, counts: Float64Array) {
  for (let row = start; row < end; row++) counts[ids[row]] += weights[row];
  return 0;
}

function findNegativeZero(start: number, end: number, _: number, values: NumberLane): number {
  for (let row = start; row < end; row++) if (Object.is(values[row], -0)) return -1;
  return 0;
}

/** The pair of each row's value and a count of 1. */
export const countedOnce = (values: Vector) => structVector(values.length, [values, repeated(ONE, values.length)]);

/** Takes values, and perhaps how often each counts. */
export class ValueCounts implements GroupedState {
  /** Numbers the pairs of a group and a value, which are the first rows of the logs. It is dropped when counting stops. */
  #pairs: KeyIndex | undefined;
  #counts = new Float64Array(0);
  #countedLength = 0;
  #rowCount = 0;
  readonly #groups = new GroupLog();
  readonly #values: ValueLog;
  /** The counts of the rows that came after counting stopped. */
  readonly #laterCounts = new ValueLog(BIGINT);

  /** Unless it `mustCount`, it gives up looking for repeats where there are few, and lists each row from then on. */
  constructor(
    type: DataType,
    private readonly mustCount: boolean,
  ) {
    this.#pairs = new KeyIndex([INT, type]);
    this.#values = new ValueLog(type);
  }

  get byteSize(): number {
    const logBytes = this.#groups.byteSize + this.#values.byteSize + this.#laterCounts.byteSize;
    return logBytes + this.#counts.byteLength + (this.#pairs?.byteSize ?? 0);
  }

  add([values, frequencies]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const weights = frequencies && approximated(frequencies).values;
    const least = weights && numberRange(weights, null)[0];
    if (least < 0) throw negativeFrequency(least);
    if (!this.mustCount && (!this.#paysToCount(groups.length, groupCount) || this.#hasNegativeZero(values)))
      this.#pairs = undefined;
    this.#rowCount += groups.length;
    if (!this.#pairs) {
      this.#groups.append(groups, groupCount);
      this.#values.append(values);
      this.#laterCounts.append(weights ? numberVector(weights) : repeated(ONE, groups.length));
      return;
    }
    const ids = this.#pairs.add([numberVector(groups), values], groups.length);
    if (this.#pairs.size > this.#countedLength) {
      const rows = firstRows(ids, this.#countedLength);
      this.#groups.append(pick(groups, rows, scratch), groupCount);
      this.#values.append(gather([values], rows)[0]);
      this.#countedLength = this.#pairs.size;
      if (this.#countedLength > this.#counts.length) this.#counts = grown(this.#counts, this.#countedLength);
    }
    if (weights) inSlices(addWeights, ids.length, ids, weights, this.#counts);
    else inSlices(countRows, ids.length, ids, this.#counts);
  }

  result(groupCount: number): Vector {
    const { offsets, places } = this.#groups.sorted(groupCount);
    const counted = this.#counts.subarray(0, this.#countedLength);
    const isSmall = counted.length > 0 && numberRange(counted, null)[1] <= MAX_INT;
    const allCounts = [numberVector(isSmall ? new Int32Array(counted) : counted), ...this.#laterCounts.parts];
    const counts = packingOf(allCounts, BIGINT).write(arena, places);
    return listVector(offsets, structVector(counts.length, [this.#values.packed(places), counts]));
  }

  /** The index would count it as 0.0. */
  #hasNegativeZero(values: Vector): boolean {
    return isFloating(this.#values.type) && inSlices(findNegativeZero, values.length, approximated(values).values) < 0;
  }

  #paysToCount(rowCount: number, groupCount: number): boolean {
    const pairs = this.#pairs;
    const allRows = this.#rowCount + rowCount;
    if (!pairs || (allRows >= MIN_COUNTED_ROWS && allRows < groupCount * MIN_ROWS_PER_GROUP)) return false;
    return pairs.size < TRIAL_PAIRS || pairs.isDirect || pairs.size * 2 < this.#rowCount;
  }
}
