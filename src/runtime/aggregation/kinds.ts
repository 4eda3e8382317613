// The state of each aggregate that is not made of others or kept in cells.

import { unlessEmpty } from '../../columnar/null-flags.js';
import { fieldsOf, nullsOf } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import { storedChildTypes } from '../../columnar/vector.js';
import type { ArrayType } from '../../core/types.js';
import { Histogram } from '../../functions/aggregate/histogram.js';
import { QuantileSummary } from '../../functions/aggregate/quantile-summary.js';
import { SUMMARIES } from '../../functions/aggregate/summaries.js';
import { countedType } from '../../functions/aggregate/value-counts.js';
import { evaluateConstant } from '../../logical/evaluate.js';
import type { AggregateCall } from '../../logical/expression.js';
import { BestRows, extremes } from './best-rows.js';
import { Bitmaps, IntegerBits } from './bits.js';
import { Distinct } from './distinct.js';
import { Folds } from './folds.js';
import { Lists, singletons, Unnesting } from './lists.js';
import { Registers } from './registers.js';
import type { GroupedState } from './state.js';
import { Summaries } from './summaries.js';
import { countedOnce, ValueCounts } from './value-counts.js';

export type StateKind = Readonly<{
  /** The state gets only the rows that its aggregate should see. */
  create(call: AggregateCall): GroupedState;
  /** The result for each row alone, from arguments that may be NULL, if that is cheaper than using a state. */
  ofRows?(args: readonly Vector[]): Vector | undefined;
  /** Whether it passes over NULLs by itself, which is cheaper than selecting the other rows for it. */
  skipsNulls?: true;
  /** Whether it grows with the rows of a group, so that a partial aggregation saves little by finding groups. */
  keepsValues?: true;
}>;

const settingOf = ({ inputs }: AggregateCall) => evaluateConstant(inputs[1]) as number;
const elementOf = ({ type }: AggregateCall) => (type as ArrayType).element;

/** For an aggregate whose result for one row is that row's value. */
const choosing = (create: StateKind['create']): StateKind => ({ create, ofRows: ([values]) => values });

function bestPairs({ type }: AggregateCall, sign: number): GroupedState {
  const key = { type: storedChildTypes(type)[1], sign, of: (pairs: Vector) => fieldsOf(pairs)[1] };
  return new BestRows({ type, key, lastWinsTies: true });
}

/** An aggregate whose state is a list, and its rollup. With `areCounted` the elements are pairs of a value and a count. */
function listing(name: string, rollup: string, create: StateKind['create'], areCounted = false): [string, StateKind][] {
  const ofRows = ([values, second]: readonly Vector[]) =>
    areCounted && second
      ? undefined
      : singletons(areCounted ? countedOnce(values) : values, unlessEmpty(nullsOf(values)));
  return [
    [name, { create, ofRows, keepsValues: true }],
    [rollup, { create: (call) => new Unnesting(create(call), areCounted), keepsValues: true }],
  ];
}

const counting = (name: string, mustCount: boolean) =>
  listing(`$${name}`, `$merge_${name}`, ({ type }) => new ValueCounts(countedType(type), mustCount), true);

export const STATE_KINDS: ReadonlyMap<string, StateKind> = new Map<string, StateKind>([
  ['min', choosing(({ type }) => extremes(type, -1))],
  ['max', choosing(({ type }) => extremes(type, 1))],
  ['$min_by', choosing((call) => bestPairs(call, -1))],
  ['$max_by', choosing((call) => bestPairs(call, 1))],
  ['$first_present', choosing(({ type }) => new BestRows({ type, lastWinsTies: false }))],
  ['$last_present', choosing(({ type }) => new BestRows({ type, lastWinsTies: true }))],
  ['bit_and', choosing(({ type }) => new IntegerBits('and', type))],
  ['bit_or', choosing(({ type }) => new IntegerBits('or', type))],
  ['bit_xor', choosing(({ type }) => new IntegerBits('xor', type))],
  ['bitmap_and_agg', { create: () => new Bitmaps('and') }],
  ['bitmap_or_agg', { create: () => new Bitmaps('or') }],
  ...SUMMARIES.flatMap((summary): [string, StateKind][] => [
    [`$${summary.name}`, { create: () => new Summaries(summary, false), skipsNulls: true }],
    [`$merge_${summary.name}`, choosing(() => new Summaries(summary, true))],
  ]),
  ...listing('collect_list', '$merge_lists', (call) => new Lists(elementOf(call))),
  ...listing(
    '$distinct_values',
    '$merge_distinct_values',
    (call) => new Distinct(new Lists(elementOf(call)), [elementOf(call)]),
  ),
  ...listing('$registers', '$merge_registers', (call) => new Registers(settingOf(call))),
  ...counting('value_counts', true),
  ...counting('value_weights', false),
  ['$quantile_samples', { create: (call) => new Folds(() => new QuantileSummary(settingOf(call))) }],
  ['$histogram_bins', { create: (call) => new Folds(() => new Histogram(settingOf(call))) }],
]);
