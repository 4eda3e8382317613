// Finds the rows that pass all of several conditions. Each is tested on the rows that passed those before it, in the
// order that a sample shows to be cheapest. What can fail stays last, in its written order.
import { scratch, withScratch } from '../../columnar/allocator.js';
import { flaggedRows, newFlags } from '../../columnar/null-flags.js';
import { sequence } from '../../columnar/select.js';
import { type Batch, baseOf, isDictionary, isShared, type Vector } from '../../columnar/vector.js';
import { once } from '../../core/once.js';
import { type Column, columnsIn, type Expr, isCall } from '../../logical/expression.js';
import { canFail, isCostly, isDeterministic } from '../../logical/properties.js';
import type { KeyFilter } from '../hashing/key-filter.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { maskFormOf, rangesForm } from './condition-masks.js';
import { Program, positionsOf } from './expression.js';
import { type RangeConditions, rangesByColumn } from './integer-ranges.js';
import { type IntegerTest, selectInAnyLane, selectIntegers } from './integer-tests.js';
import type { MaskTest } from './masks.js';
import { rangeMasks, selectByMasks, truthMasks } from './masks.js';
import type { Scope } from './scope.js';

/** A batch, and its scope for the tests that evaluate an expression. */
type Tested = Readonly<{ batch: Batch; scope: Scope }>;
/** Evaluates one of the conditions. */
type Conditions = Readonly<{
  usesKernels: boolean;
  /** Gives those of the candidates, or of all rows, for which it is true. */
  select(condition: Expr, scope: Scope, candidates: Int32Array | undefined): Int32Array;
  /** Gives its value for all rows, if that takes no work for each. */
  freeValue(condition: Expr, scope: Scope): Vector | undefined;
}>;

type Test = {
  select(rows: Tested, candidates: Int32Array | undefined, isSparse: boolean): Int32Array;
  /** The same test on all rows at once, if it has that form for these vectors. */
  masks(rows: Tested): MaskTest[] | undefined;
  /** Relative to a test of a range. */
  cost(batch: Batch): number;
  isOptional?: boolean;
  /** Whether it is clear without looking at the rows that all of them pass. */
  passesAll?(batch: Batch): boolean;
  passingShare: number;
};

export type PlacedKeyFilter = KeyFilter & Readonly<{ position: number }>;

const SAMPLE_ROWS = 128;
const BATCHES_PER_SAMPLE = 16;
const MAX_SPARSE_SHARE = 0.04;
/** While this share of the rows is left, testing all with SIMD is cheaper than testing those one by one. */
const MIN_MASKED_SHARE = 0.1;
const MIN_MASKED_ROWS = 256;
/** An optional test that passes more is not worth its cost. */
const MAX_OPTIONAL_SHARE = 0.6;
const BITMAP_COST = 3;
const TEXT_COST = 15;
/** A test of a shared dictionary is mostly a look-up, but one that misses the processor's cache. */
const SHARED_COST = 6;

function expressionTest(condition: Expr, input: readonly Column[], evaluated: Conditions): Test {
  const positions = columnsIn([condition]).map(({ id }) => positionsOf(input).get(id)!);
  const costOf = (vector: Vector) =>
    baseOf(vector).form === 'number' || isDictionary(vector) ? 1 : isShared(vector) ? SHARED_COST : TEXT_COST;
  const ownCost = isCostly(condition) ? TEXT_COST * 10 : 1;
  const form = once(() => (evaluated.usesKernels ? maskFormOf(condition, input) : undefined));
  return {
    select: ({ scope }, candidates) => evaluated.select(condition, scope, candidates),
    masks({ batch, scope }) {
      const masks = form()?.(batch);
      if (masks) return masks;
      const booleans = evaluated.freeValue(condition, scope);
      return booleans && truthMasks(booleans);
    },
    passesAll:
      isCall(condition, 'isnotnull') && condition.inputs[0].kind === 'Column'
        ? ({ columns }) => !baseOf(columns[positions[0]]).nulls
        : undefined,
    cost: ({ columns }) => positions.reduce((sum, position) => sum + costOf(columns[position]), ownCost),
    passingShare: 1,
  };
}

function rangeTest(allowed: RangeConditions, input: readonly Column[], evaluated: Conditions): Test {
  const { column, ranges, conditions } = allowed;
  const position = positionsOf(input).get(column.id)!;
  const form = rangesForm(allowed, input);
  return {
    select({ batch, scope }, candidates, isSparse) {
      const vector = batch.columns[position];
      const base = baseOf(vector);
      if (ranges.length === 1 && base.form === 'number' && base.values instanceof Int32Array)
        return selectIntegers(vector, ranges[0], candidates, isSparse);
      return conditions.reduce((rows, condition) => evaluated.select(condition, scope, rows), candidates) as Int32Array;
    },
    masks: ({ batch }) => form?.(batch),
    cost: () => Math.min(ranges.length, BITMAP_COST),
    passingShare: 1,
  };
}

function bitmapTest({ bitmap, isMandatory, position }: PlacedKeyFilter): Test {
  const test: IntegerTest = bitmap.isFull ? { min: bitmap.min, max: bitmap.max } : bitmap;
  return {
    select: ({ batch }, candidates, isSparse) => selectInAnyLane(batch.columns[position], test, candidates, isSparse),
    masks: ({ batch }) => (bitmap.isFull ? rangeMasks(batch.columns[position], [bitmap]) : undefined),
    cost: () => (bitmap.isFull ? 1 : BITMAP_COST),
    isOptional: !isMandatory,
    passingShare: 0.5,
  };
}

/** The masks of as many of the first tests as gain from them, and the tests that are left. */
function leadingMasks(tests: readonly Test[], rows: Tested): { masks: MaskTest[]; rest: readonly Test[] } {
  const masks: MaskTest[] = [];
  let share = rows.batch.rowCount >= MIN_MASKED_ROWS ? 1 : 0;
  let taken = 0;
  for (; taken < tests.length && share >= MIN_MASKED_SHARE; taken++) {
    const own = tests[taken].masks(rows);
    if (!own) break;
    masks.push(...own);
    share *= tests[taken].passingShare;
  }
  return { masks, rest: tests.slice(taken) };
}

function movableTests(conditions: readonly Expr[], input: readonly Column[], evaluated: Conditions): Test[] {
  const { byColumn, others } = evaluated.usesKernels
    ? rangesByColumn(conditions)
    : { byColumn: [], others: conditions };
  return [
    ...byColumn.map((allowed) => rangeTest(allowed, input, evaluated)),
    ...others.map((condition) => expressionTest(condition, input, evaluated)),
  ];
}

function ordered(tests: readonly Test[], rows: Tested): Test[] {
  const { batch } = rows;
  const sample = scratch.allocate(Int32Array, SAMPLE_ROWS);
  for (let i = 0; i < SAMPLE_ROWS; i++) sample[i] = (i * batch.rowCount) / SAMPLE_ROWS;
  for (const test of tests) test.passingShare = test.select(rows, sample, false).length / SAMPLE_ROWS;
  const rank = (test: Test) => test.cost(batch) / (1.01 - test.passingShare);
  return tests
    .filter(({ isOptional, passingShare }) => !isOptional || passingShare <= MAX_OPTIONAL_SHARE)
    .sort((a, b) => rank(a) - rank(b));
}

/** The function gives rows in scratch space, or undefined when it tested nothing. */
export function selectionOf(
  conditions: readonly Expr[],
  input: readonly Column[],
  task: TaskContext,
  keyFilters: readonly PlacedKeyFilter[] = [],
): (batch: Batch) => Int32Array | undefined {
  const arePure = conditions.every(isDeterministic);
  const isMovable = (condition: Expr) => arePure && !canFail(condition);
  const program = new Program(conditions, input, task);
  const indexes = new Map(conditions.map((condition, index) => [condition, index]));
  const evaluated: Conditions = {
    usesKernels: task.settings.kernels !== 'never',
    select: (condition, scope, candidates) => program.select(indexes.get(condition)!, scope, candidates),
    freeValue: (condition, scope) => program.freeValue(indexes.get(condition)!, scope),
  };
  const movable = [...movableTests(conditions.filter(isMovable), input, evaluated), ...keyFilters.map(bitmapTest)];
  const fixed = conditions
    .filter((condition) => !isMovable(condition))
    .map((condition) => expressionTest(condition, input, evaluated));
  let tests = [...movable, ...fixed];
  const needsSamples = tests.length > 1 || keyFilters.length > 0;
  let batchCount = 0;

  function passing(rows: Tested): Int32Array | undefined {
    if (needsSamples && rows.batch.rowCount >= SAMPLE_ROWS * 8 && batchCount++ % BATCHES_PER_SAMPLE === 0)
      tests = [...ordered(movable, rows), ...fixed];
    const needed = tests.filter((test) => !test.passesAll?.(rows.batch));
    const { masks, rest } = leadingMasks(needed, rows);
    let passed = masks.length > 0 ? selectByMasks(masks, rows.batch.rowCount) : undefined;
    for (const test of rest)
      if (passed?.length !== 0) passed = test.select(rows, passed, test.passingShare <= MAX_SPARSE_SHARE);
    return passed;
  }

  function flagPassing(whole: Batch, firstRow: number, passes: Uint8Array): number {
    return program.onPiece(whole, firstRow, (batch, scope) => {
      for (const row of passing({ batch, scope }) ?? sequence(0, batch.rowCount, scratch)) passes[firstRow + row] = 1;
      return batch.rowCount;
    });
  }

  return (whole) => {
    const selected = program.onPiece(whole, 0, (batch, scope) => (batch === whole ? passing({ batch, scope }) : null));
    if (selected !== null) return selected;
    const passes = newFlags(whole.rowCount);
    for (let row = 0; row < whole.rowCount; ) row += withScratch(() => flagPassing(whole, row, passes));
    return flaggedRows(passes, 1);
  };
}
