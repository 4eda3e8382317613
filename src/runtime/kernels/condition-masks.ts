// The form in which SIMD tests a condition on all rows: ranges, NULL tests and comparisons of two columns, under AND and OR.

import type { Batch, Vector } from '../../columnar/vector.js';
import { type Column, conjunctsOf, type Expr, isCall } from '../../logical/expression.js';
import { positionsOf } from './expression.js';
import { type AllowedRanges, holdsIntegers, rangesByColumn } from './integer-ranges.js';
import { anyMasks, type MaskTest, nullMasks, orderMasks, rangeMasks } from './masks.js';

/** Gives tests that must all pass, or undefined if the batch's vectors are in other lanes. */
export type MaskForm = (batch: Batch) => MaskTest[] | undefined;

/** Beyond this many passes over a batch, a generated loop is quicker. */
const MAX_PASSES = 12;

const isIntegerColumn = (expr: Expr): expr is Column => expr.kind === 'Column' && holdsIntegers(expr);

function vectorIn(input: readonly Column[], { id }: Column): (batch: Batch) => Vector {
  const position = positionsOf(input).get(id)!;
  return ({ columns }) => columns[position];
}

export function rangesForm({ column, ranges }: AllowedRanges, input: readonly Column[]): MaskForm | undefined {
  const vectorOf = vectorIn(input, column);
  return ranges.length > MAX_PASSES / 2 ? undefined : (batch) => rangeMasks(vectorOf(batch), ranges);
}

/** A condition that has no OR of its own. */
function simpleForm(condition: Expr, input: readonly Column[]): MaskForm | undefined {
  if (condition.kind !== 'Call') return undefined;
  const { name } = condition;
  const [left, right] = condition.inputs;
  if ((name === 'isnull' || name === 'isnotnull') && left.kind === 'Column') {
    const vectorOf = vectorIn(input, left);
    return (batch) => nullMasks(vectorOf(batch), name === 'isnull');
  }
  if (!['<', '<=', '>', '>='].includes(name) || !isIntegerColumn(left) || !isIntegerColumn(right)) return undefined;
  const [lower, upper] = (name[0] === '<' ? [left, right] : [right, left]).map((column) => vectorIn(input, column));
  return (batch) => orderMasks(lower(batch), upper(batch), name.endsWith('='));
}

function partsOfAlternative(alternative: Expr, input: readonly Column[]): (MaskForm | undefined)[] {
  const { byColumn, others } = rangesByColumn(conjunctsOf(alternative));
  return [
    ...byColumn.map((allowed) => (allowed.ranges.length === 1 ? rangesForm(allowed, input) : undefined)),
    ...others.map((condition) => simpleForm(condition, input)),
  ];
}

/** Undefined if the condition has no such form. */
export function maskFormOf(condition: Expr, input: readonly Column[]): MaskForm | undefined {
  if (!isCall(condition, 'or')) return simpleForm(condition, input);
  if (condition.inputs.length > MAX_PASSES) return undefined;
  const alternatives = condition.inputs.map((alternative) => partsOfAlternative(alternative, input));
  const allParts = alternatives.flat();
  if (allParts.length > MAX_PASSES || allParts.includes(undefined)) return undefined;
  return (batch) => {
    const tests = alternatives.map((parts) => parts.map((part) => part!(batch)));
    return tests.flat().includes(undefined)
      ? undefined
      : anyMasks(tests.map((parts) => parts.flatMap((part) => part!)));
  };
}
