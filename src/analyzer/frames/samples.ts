// `sample`, `randomSplit` and `sampleBy`.

import { SqlError } from '../../core/errors.js';
import { arrayType, BIGINT, DOUBLE, isOrderable, STRING } from '../../core/types.js';
import { builderFor, call } from '../../logical/build.js';
import type { Column, Expr } from '../../logical/expression.js';
import { literal, named } from '../../logical/expression.js';
import type { StepOf } from '../../logical/frame-syntax.js';
import type { Plan } from '../../logical/plan.js';
import { filter, withItems } from '../../logical/plan.js';
import type { Term } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { withRowNumbers } from '../../logical/windows.js';
import { literalTerm } from '../../parser/literals.js';
import type { Context, Relation } from '../context.js';
import { scopeOf, visibleColumns, zoneOf } from '../context.js';
import { resolveGenerator, withGenerator } from '../generators.js';
import { extended } from '../pipes.js';

const DRAW_STEPS = 2n ** 52n;
const MAX_MEAN_COPIES = 1000;

/** A draw from the row's values and its number among its copies, since two actions may see the rows in different orders. */
function drawByValue(input: Relation, seed: Expr, context: Context): [Plan, Expr] {
  const build = builderFor(zoneOf(context));
  const values = visibleColumns(input).map(({ column }) =>
    isOrderable(column.type) ? column : build.cast(column, STRING),
  );
  const [plan, copy] = withRowNumbers(input.plan, values, []);
  const steps = literal(DRAW_STEPS, BIGINT);
  return [plan, call('/', call('pmod', build.apply('xxhash64', [seed, ...values, copy]), steps), steps)];
}

/** For each count from 0, the probability that a Poisson distribution gives no more than that. */
function poissonBounds(mean: number): number[] {
  const bounds: number[] = [];
  let logProbability = -mean;
  let total = 0;
  // Ten standard deviations above the mean, what remains is lost in rounding.
  for (let count = 0; count < mean + 10 * Math.sqrt(mean) + 10; count++) {
    total += Math.exp(logProbability);
    bounds.push(total);
    logProbability += Math.log(mean / (count + 1));
  }
  return bounds;
}

/** Each row comes once for every bound that its draw reaches. */
function withReplacement(input: Relation, mean: number, draw: Column, context: Context): Relation {
  const name = (text: string): Term => ({ kind: 'Name', parts: [text] });
  const isReached: Term = {
    kind: 'Lambda',
    parameters: ['bound'],
    body: callTerm('<=', [name('bound'), name('draw')]),
  };
  const bounds = literalTerm(poissonBounds(mean), arrayType(DOUBLE, false));
  const copies = callTerm('explode', [callTerm('filter', [bounds, isReached])]);
  const generator = resolveGenerator(copies, { context, columns: scopeOf([draw]) });
  return { ...input, plan: withGenerator(input.plan, generator) };
}

/** The draw is a column of its own, so that both bounds test the same one. */
export function sample(input: Relation, step: StepOf<'Sample'>, context: Context): Relation {
  const fraction = step.upper - step.lower;
  const most = step.withReplacement ? MAX_MEAN_COPIES : 1;
  // The bounds of a split are sums, which may be off by a rounding.
  if (!(fraction >= 0 && fraction <= most + 1e-6))
    throw new SqlError('INVALID_ARGUMENT', `The fraction of this sample is from 0 to ${most}, not ${fraction}.`);
  const seed = literal(step.seed, BIGINT);
  const [source, expr] = step.isSplit ? drawByValue(input, seed, context) : [input.plan, call('rand', seed)];
  const draw = named(expr, 'draw');
  const plan = withItems(source, [draw]);
  if (step.withReplacement) return withReplacement({ ...input, plan }, fraction, draw.column, context);
  const bounds = [
    call('>=', draw.column, literal(step.lower, DOUBLE)),
    call('<', draw.column, literal(step.upper, DOUBLE)),
  ];
  return { ...input, plan: filter(plan, bounds) };
}

export function sampleBy(input: Relation, { column, fractions, seed }: StepOf<'SampleBy'>, context: Context): Relation {
  if (!fractions.every(([, fraction]) => fraction >= 0 && fraction <= 1))
    throw new SqlError('INVALID_ARGUMENT', 'The fractions of sampleBy are from 0 to 1.');
  const build = builderFor(zoneOf(context));
  const drawn = extended(input, [column, callTerm('rand', [literalTerm(seed, BIGINT)])], context);
  const [stratum, draw] = drawn.columns.slice(-2).map((entry) => entry.column);
  const branches = fractions.flatMap(([key, fraction]) => [build.call('<=>', stratum, key), literal(fraction, DOUBLE)]);
  const none = literal(0, DOUBLE);
  const fraction = branches.length > 0 ? build.apply('case', [...branches, none]) : none;
  return { ...input, plan: filter(drawn.plan, [call('<', draw, fraction)]) };
}
