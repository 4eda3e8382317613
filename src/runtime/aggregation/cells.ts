// COUNT, SUM, MIN and MAX of numbers. They share one array in which a group's cells lie side by side, so that a row
// costs one cache miss however many aggregates it feeds. Integers beyond the safe range go to a state on the side.
import { arena, grown, scratch } from '../../columnar/allocator.js';
import { bit, uniform } from '../../columnar/loops.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { nullsOf, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import { repeated } from '../../columnar/values.js';
import type { NumberLane, NumberVector, Vector } from '../../columnar/vector.js';
import { baseOf, indexedVector, indexesOf, layoutOf, numberVector } from '../../columnar/vector.js';
import { LruMap } from '../../core/lru.js';
import type { DataType } from '../../core/types.js';
import { isBigValued, isFloating, isNumberLike } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { overflow, rangeTest } from '../../functions/ranges.js';
import type { AggregateCall } from '../../logical/expression.js';
import { extremes } from './best-rows.js';
import type { Cell, CellLoop, Operation } from './cell-loops.js';
import { cellLoopOf, initialValueOf } from './cell-loops.js';
import { LimbSums } from './limb-sums.js';
import { prefetch } from './prefetch.js';
import { addPresent } from './selecting.js';
import type { GroupedState } from './state.js';

const OPERATIONS = new Map<string, 'count' | Operation>([
  ['count', 'count'],
  ['regr_count', 'count'],
  ['sum', 'sum'],
  ['$merge_sums', 'sum'],
  ['$merge_counts', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
  ['bool_and', 'min'],
  ['bool_or', 'max'],
]);

/**
 * A loop for several cells is faster than one for each, which all queries share, but V8 must compile it first.
 * That pays off after about this many updates.
 */
const MIN_FUSED_UPDATES = 1 << 21;
const MAX_FUSED_CELLS = 16;
const MAX_REMEMBERED_LISTS = 1000;
/** For each list of cells: how many updates this thread has made, and the loop that makes them. */
const updateCounts = new LruMap<string, number>(MAX_REMEMBERED_LISTS);
const loops = new LruMap<string, CellLoop>(MAX_REMEMBERED_LISTS);

export function fitsCells({ name, inputs }: AggregateCall): boolean {
  const operation = OPERATIONS.get(name);
  return operation === 'count' || (operation !== undefined && isNumberLike(inputs[0].type));
}

function fillCells(start: number, end: number, _: number, numbers: Float64Array, initial: Float64Array): number {
  const stride = initial.length;
  for (let at = start * stride; at < end * stride; at += stride)
    for (let i = 0; i < stride; i++) numbers[at + i] = initial[i];
  return 0;
}

/** Flags the groups whose cell still has its initial value. */
function readCells(
  start: number,
  end: number,
  _: number,
  numbers: Float64Array,
  stride: number,
  initial: number,
  values: Float64Array,
  nulls: Uint8Array,
): number {
  for (let group = start; group < end; group++) {
    const value = numbers[group * stride];
    // The plus tells V8 that both are numbers, which it then compares without a call.
    const isEmpty = Object.is(value, +initial);
    values[group] = isEmpty ? 0 : value;
    nulls[group] = bit(isEmpty);
  }
  return 0;
}

function readCounts(
  start: number,
  end: number,
  _: number,
  numbers: Float64Array,
  stride: number,
  rowsAt: number,
  nullsAt: number,
  counts: Int32Array | Float64Array,
): number {
  for (let group = start; group < end; group++)
    counts[group] = numbers[group * stride + rowsAt] - (nullsAt < 0 ? 0 : numbers[group * stride + nullsAt]);
  return 0;
}

/** A flagged group that has had values has the initial value as its result. */
function unflagCounted(
  start: number,
  end: number,
  _: number,
  counts: NumberLane,
  initial: number,
  values: Float64Array,
  nulls: Uint8Array,
): number {
  for (let group = start; group < end; group++) {
    if (nulls[group] === 0 || counts[group] === 0) continue;
    values[group] = initial;
    nulls[group] = 0;
  }
  return 0;
}

class CallCell implements Cell {
  readonly isFloating: boolean;
  #wide: GroupedState | undefined;

  /** `position` is that of the call whose argument it reads. */
  constructor(
    readonly operation: Operation,
    readonly offset: number,
    readonly position: number,
    private readonly type: DataType,
  ) {
    this.isFloating = isFloating(type);
  }

  get hasWide(): boolean {
    return this.#wide !== undefined;
  }

  /** The state for the values that the cell cannot hold. */
  get wide(): GroupedState {
    this.#wide ??=
      this.operation === 'sum' ? new LimbSums(this.type) : extremes(this.type, this.operation === 'max' ? 1 : -1);
    return this.#wide;
  }

  carry(group: number, sum: number, value: number): void {
    (this.wide as LimbSums).addNarrow(group, sum);
    (this.wide as LimbSums).addNarrow(group, value);
  }
}

type Reading = Readonly<{ value?: CallCell; rows?: CallCell; nulls?: CallCell }>;

/** Takes calls without FILTER and DISTINCT, and reads only the first argument of each. */
export class Cells {
  readonly #cells: CallCell[] = [];
  /** For each call, the cells from which its result is read. */
  readonly #readings: readonly Reading[];
  readonly #initial: Float64Array;
  #numbers = new Float64Array(0);
  #groupCount = 0;
  #rowCount = 0;

  constructor(private readonly calls: readonly AggregateCall[]) {
    const newCell = (operation: Operation, position: number) => {
      const cell = new CallCell(operation, this.#cells.length, position, calls[position].type);
      this.#cells.push(cell);
      return cell;
    };
    let rows: CallCell | undefined;
    this.#readings = calls.map(({ name, type, inputs }, position) => {
      const operation = OPERATIONS.get(name)!;
      const value = operation === 'count' ? undefined : newCell(operation, position);
      // An extreme of doubles can equal the value that it started with, so a count tells whether it has had any.
      if (value && (operation === 'sum' || !isFloating(type))) return { value };
      rows ??= newCell('rows', position);
      return { value, rows, nulls: inputs[0].nullable ? newCell('nulls', position) : undefined };
    });
    this.#initial = Float64Array.from(this.#cells, initialValueOf);
  }

  get byteSize(): number {
    const wideBytes = this.#cells.reduce((sum, cell) => sum + (cell.hasWide ? cell.wide.byteSize : 0), 0);
    return this.#groupCount * this.#initial.byteLength + wideBytes;
  }

  /** `args` has the argument of each call. */
  add(args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    this.#reserve(groupCount);
    this.#rowCount += groups.length;
    const updated = this.#cells.filter((cell) => {
      const { form, nulls } = baseOf(args[cell.position]);
      if (cell.operation === 'rows') {
        if (groupCount === 1) this.#numbers[cell.offset] += groups.length;
        return groupCount > 1;
      }
      if (cell.operation === 'nulls') return nulls !== null;
      if (form === 'wide') addPresent(cell.wide, [args[cell.position]], groups, groupCount);
      return form !== 'wide';
    });
    if (updated.length === 0) return;
    const key = this.#keyOf(updated, args, groupCount);
    const updateCount = (updateCounts.get(key) ?? 0) + groups.length * updated.length;
    updateCounts.set(key, updateCount);
    const step = updateCount < MIN_FUSED_UPDATES ? 1 : MAX_FUSED_CELLS;
    for (let i = 0; i < updated.length; i += step) this.#update(updated.slice(i, i + step), args, groups, groupCount);
  }

  /** A vector for each call. */
  results(groupCount: number): Vector[] {
    this.#reserve(groupCount);
    return this.#readings.map((reading, i) => {
      const { value, rows } = reading;
      const counts = rows && this.#counts(reading, groupCount);
      return value ? this.#values(value, this.calls[i], counts, groupCount) : numberVector(counts!);
    });
  }

  #keyOf(cells: readonly CallCell[], args: readonly Vector[], groupCount: number): string {
    let key = groupCount === 1 ? 'one' : 'many';
    for (const { operation, isFloating, offset, position } of cells)
      key += ` ${operation} ${isFloating} ${offset} ${operation === 'rows' ? '' : layoutOf(args[position])}`;
    return key;
  }

  #update(cells: readonly CallCell[], args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const own = cells.map(({ operation, position }) => (operation === 'rows' ? undefined : args[position]));
    const key = this.#keyOf(cells, args, groupCount);
    const loop = loops.get(key) ?? loops.set(key, cellLoopOf(cells, own, groupCount === 1));
    const arrays = own.flatMap((arg) =>
      arg ? [indexesOf(arg), (baseOf(arg) as NumberVector).values, baseOf(arg).nulls] : [null, null, null],
    );
    const numbers = this.#numbers.subarray(cells[0].offset);
    inSlices(loop, groups.length, cells, uniform(arrays), groups, numbers, this.#cells.length, prefetch);
  }

  #reserve(groupCount: number): void {
    const stride = this.#cells.length;
    if (groupCount <= this.#groupCount || stride === 0) return;
    // A loop that starts at a later cell reads ahead by a whole group from there.
    const length = (groupCount + 1) * stride;
    if (length > this.#numbers.length) this.#numbers = grown(this.#numbers, length);
    inSlices(
      fillCells,
      groupCount - this.#groupCount,
      this.#numbers.subarray(this.#groupCount * stride),
      this.#initial,
    );
    this.#groupCount = groupCount;
  }

  #counts({ rows, nulls }: Reading, groupCount: number): Int32Array | Float64Array {
    const counts = arena.allocate<Int32Array | Float64Array>(
      this.#rowCount <= MAX_INT ? Int32Array : Float64Array,
      groupCount,
    );
    inSlices(readCounts, groupCount, this.#numbers, this.#cells.length, rows!.offset, nulls?.offset ?? -1, counts);
    return counts;
  }

  #values(
    cell: CallCell,
    { type, nullable }: AggregateCall,
    counts: NumberLane | undefined,
    groupCount: number,
  ): Vector {
    const values = arena.allocate(Float64Array, groupCount);
    const isEmpty = arena.allocate(Uint8Array, groupCount);
    const numbers = this.#numbers.subarray(cell.offset);
    inSlices(readCells, groupCount, numbers, this.#cells.length, initialValueOf(cell), values, isEmpty);
    if (counts) inSlices(unflagCounted, groupCount, counts, initialValueOf(cell), values, isEmpty);
    const narrow = numberVector(values, nullable ? unlessEmpty(isEmpty) : null);
    if (cell.isFloating) return narrow;
    if (cell.hasWide) {
      addPresent(cell.wide, [narrow], sequence(0, groupCount, scratch), groupCount);
      return cell.wide.result(groupCount);
    }
    if (cell.operation === 'sum') checkNarrowTotals(values, type);
    if (isBigValued(type)) return narrow;
    const lane = arena.allocate<NumberLane>(type.kind === 'boolean' ? Uint8Array : Int32Array, groupCount);
    lane.set(values);
    return numberVector(lane, narrow.nulls);
  }
}

function checkNarrowTotals(totals: Float64Array, type: DataType): void {
  const fits = rangeTest(type);
  if (totals.length > 0 && !fits(Number.MAX_SAFE_INTEGER) && !numberRange(totals, null).every(fits))
    throw overflow(type);
}

/** The state of one call that `fitsCells`, for rows that have been selected for it. */
export function cellState(call: AggregateCall): GroupedState {
  const cells = new Cells([call]);
  return {
    add: (args, groups, groupCount) => cells.add(args, groups, groupCount),
    result: (groupCount) => cells.results(groupCount)[0],
    get byteSize() {
      return cells.byteSize;
    },
  };
}

/** The result of a call that `fitsCells` for each row alone. */
export function cellResultsOfRows({ name }: AggregateCall, arg: Vector): Vector {
  if (OPERATIONS.get(name) !== 'count') return arg;
  const nulls = nullsOf(arg);
  return nulls ? indexedVector(ONE_OR_NONE, nulls) : repeated(ONE_OR_NONE, arg.length);
}

const ONE_OR_NONE = numberVector(Int32Array.of(1, 0));
