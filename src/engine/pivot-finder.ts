// The columns of a DataFrame's pivot, crosstab or transpose may depend on its data. Analysis runs no queries, so the
// values that name them are found before it.

import { type Inputs, rootContext } from '../analyzer/analyze.js';
import type { PivotValues } from '../analyzer/context.js';
import { listingPlanOf } from '../analyzer/frames/frames.js';
import { rowsOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import { comparatorOf, nullsFirst } from '../core/values.js';
import type { FrameQuery } from '../logical/frame-syntax.js';
import { needsListedValues } from '../logical/frame-syntax.js';
import { outputOf, type Plan } from '../logical/plan.js';
import { framesAmong, namingNodesIn, type Query, type Term } from '../logical/syntax.js';
import type { StatementContext } from './statement-context.js';

const MAX_PIVOT_VALUES = 10_000;

async function sortedValuesOf({ step }: FrameQuery, plan: Plan, context: StatementContext): Promise<Term[]> {
  const [{ type, name }] = outputOf(plan);
  const limited: Plan = { kind: 'Limit', inputs: [plan], limit: MAX_PIVOT_VALUES + 1, offset: 0 };
  const batches = await context.collect(limited);
  const values = batches.flatMap((batch) => rowsOf(batch, [type]).map(([value]) => value));
  if (values.length > MAX_PIVOT_VALUES)
    throw new SqlError(
      'INVALID_ARGUMENT',
      step.kind === 'GroupedPivot'
        ? `\`${name}\` has more than ${MAX_PIVOT_VALUES} values. Pass pivot() the ones you want.`
        : `${step.kind.toLowerCase()}() would give more than ${MAX_PIVOT_VALUES} columns.`,
    );
  return values.sort(nullsFirst(comparatorOf(type))).map((value) => ({ kind: 'Literal', value, type }));
}

/** One finder serves one statement, so every use of a pivot in it has the same columns. */
export class PivotFinder {
  readonly #values = new Map<string, readonly Term[]>();

  constructor(private readonly context: StatementContext) {}

  /** Covers the pivots of `query`, whose names must have been loaded, and those of the views that it reads. */
  async valuesFor(query: Query, inputs: Inputs): Promise<PivotValues> {
    for (const view of this.context.loader.frameViews)
      await this.#find(view.query, { ...inputs, names: view.names, routines: view.routines });
    await this.#find(query, inputs);
    return this.#values;
  }

  async #find(query: Query, inputs: Inputs): Promise<void> {
    for (const frame of framesAmong(namingNodesIn(query)).filter(needsListedValues)) {
      if (this.#values.has(frame.identity)) continue;
      const plan = listingPlanOf(frame, rootContext({ ...inputs, pivotValues: this.#values }));
      this.#values.set(frame.identity, await sortedValuesOf(frame, plan, this.context));
    }
  }
}
