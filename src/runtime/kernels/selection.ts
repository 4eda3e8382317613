// Finds the rows that pass all of several conditions. Each is tested on the rows that passed those before it, in the
// order that a sample shows to be cheapest. What can fail stays last, in its written order.
import { scratch } from '../../columnar/allocator.js';
import { type Batch, baseOf, isDictionary, type Vector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { isFloating, isNumberLike } from '../../core/types.js';
import { allOf, type Column, columnsIn, type Expr, isCall } from '../../logical/expression.js';
import { canFail, isCostly, isDeterministic } from '../../logical/properties.js';
import type { KeyFilter } from '../hashing/key-filter.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { BatchExpression, positionsOf } from './expression.js';
import { type IntegerTest, selectIntegers } from './integer-tests.js';

type Test = {
  select(batch: Batch, candidates: Int32Array | undefined, isSparse: boolean): Int32Array;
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
/** An optional test that passes more is not worth its cost. */
const MAX_OPTIONAL_SHARE = 0.6;
const TEXT_COST = 15;
/** Differences between values this small are exact. */
const MAX_BOUND = 2 ** 51;

function rangeOf(condition: Expr): IntegerTest | undefined {
  const [column, constant] = condition.inputs;
  if (condition.kind !== 'Call' || column?.kind !== 'Column' || constant?.kind !== 'Literal' || constant.value === null)
    return undefined;
  const value = Number(constant.value);
  if (!isNumberLike(column.type) || isFloating(column.type) || Math.abs(value) > MAX_BOUND) return undefined;
  const bounds = new Map([
    ['=', [value, value]],
    ['<', [-Infinity, value - 1]],
    ['<=', [-Infinity, value]],
    ['>', [value + 1, Infinity]],
    ['>=', [value, Infinity]],
  ]).get(condition.name);
  return bounds && { min: bounds[0], max: bounds[1] };
}

function expressionTest(condition: Expr, input: readonly Column[], task: TaskContext): Test {
  const expression = new BatchExpression(condition, input, task);
  const positions = columnsIn([condition]).map(({ id }) => positionsOf(input).get(id)!);
  const costOf = (vector: Vector) => (baseOf(vector).form === 'number' || isDictionary(vector) ? 1 : TEXT_COST);
  const ownCost = isCostly(condition) ? TEXT_COST * 10 : 1;
  return {
    select: (batch, candidates) => expression.select(batch, candidates),
    passesAll:
      isCall(condition, 'isnotnull') && condition.inputs[0].kind === 'Column'
        ? ({ columns }) => !baseOf(columns[positions[0]]).nulls
        : undefined,
    cost: ({ columns }) => positions.reduce((sum, position) => sum + costOf(columns[position]), ownCost),
    passingShare: 1,
  };
}

/** `conditions` are bounds on one column. */
function rangeTest(conditions: readonly Expr[], input: readonly Column[], task: TaskContext): Test {
  const ranges = conditions.map((condition) => rangeOf(condition)!);
  const range = { min: Math.max(...ranges.map(({ min }) => min)), max: Math.min(...ranges.map(({ max }) => max)) };
  const position = positionsOf(input).get((conditions[0].inputs[0] as Column).id)!;
  let general: Test | undefined;
  return {
    select(batch, candidates, isSparse) {
      const base = baseOf(batch.columns[position]);
      if (base.form === 'number' && base.values instanceof Int32Array)
        return selectIntegers(batch.columns[position], range, candidates, isSparse);
      general ??= expressionTest(allOf(conditions), input, task);
      return general.select(batch, candidates, isSparse);
    },
    cost: () => 1,
    passingShare: 1,
  };
}

/** Rounding moves no wide value into a bitmap's range. */
const inNarrowLane = (vector: Vector) => (baseOf(vector).form === 'wide' ? approximated(vector) : vector);

const bitmapTest = ({ bitmap, isMandatory, position }: PlacedKeyFilter): Test => ({
  select: (batch, candidates, isSparse) =>
    selectIntegers(inNarrowLane(batch.columns[position]), bitmap, candidates, isSparse),
  cost: () => 1.4,
  isOptional: !isMandatory,
  passingShare: 0.5,
});

function movableTests(conditions: readonly Expr[], input: readonly Column[], task: TaskContext): Test[] {
  const ranges = new Map<number, Expr[]>();
  const others = conditions.filter((condition) => {
    if (task.settings.kernels === 'never' || !rangeOf(condition)) return true;
    const { id } = condition.inputs[0] as Column;
    ranges.set(id, [...(ranges.get(id) ?? []), condition]);
    return false;
  });
  return [
    ...[...ranges.values()].map((bounds) => rangeTest(bounds, input, task)),
    ...others.map((condition) => expressionTest(condition, input, task)),
  ];
}

function ordered(tests: readonly Test[], batch: Batch): Test[] {
  const sample = scratch.allocate(Int32Array, SAMPLE_ROWS);
  for (let i = 0; i < SAMPLE_ROWS; i++) sample[i] = (i * batch.rowCount) / SAMPLE_ROWS;
  for (const test of tests) test.passingShare = test.select(batch, sample, false).length / SAMPLE_ROWS;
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
  const movable = [...movableTests(conditions.filter(isMovable), input, task), ...keyFilters.map(bitmapTest)];
  const fixed = conditions
    .filter((condition) => !isMovable(condition))
    .map((condition) => expressionTest(condition, input, task));
  let tests = [...movable, ...fixed];
  let batchCount = 0;
  return (batch) => {
    if (batch.rowCount >= SAMPLE_ROWS * 8 && batchCount++ % BATCHES_PER_SAMPLE === 0)
      tests = [...ordered(movable, batch), ...fixed];
    let rows: Int32Array | undefined;
    for (const test of tests)
      if (rows?.length !== 0 && !test.passesAll?.(batch))
        rows = test.select(batch, rows, test.passingShare <= MAX_SPARSE_SHARE);
    return rows;
  };
}
