// Analysis of statements that may hold DataFrames.
import type { FrameServices } from '../analyzer/context.js';
import { isUnresolvedColumn } from '../analyzer/frames/references.js';
import { rowsOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import { comparatorOf, nullsFirst } from '../core/values.js';
import type { PivotStep } from '../logical/frame-syntax.js';
import { outputOf, type Plan } from '../logical/plan.js';
import type { Query, Term } from '../logical/syntax.js';
import type { StatementContext } from './statement-context.js';

const MAX_PIVOT_VALUES = 10_000;

/** Stops an analysis, which is synchronous, until a query has run. */
class PivotValuesNeeded {
  constructor(
    readonly step: PivotStep,
    readonly plan: Plan,
  ) {}
}

async function findPivotValues({ plan }: PivotValuesNeeded, context: StatementContext): Promise<Term[]> {
  const [{ type, name }] = outputOf(plan);
  const limited: Plan = { kind: 'Limit', inputs: [plan], limit: MAX_PIVOT_VALUES + 1, offset: 0 };
  const batches = await context.collect(limited);
  const values = batches.flatMap((batch) => rowsOf(batch, [type]).map(([value]) => value));
  if (values.length > MAX_PIVOT_VALUES)
    throw new SqlError(
      'INVALID_ARGUMENT',
      `\`${name}\` has more than ${MAX_PIVOT_VALUES} values. Pass pivot() the ones you want.`,
    );
  return values.sort(nullsFirst(comparatorOf(type))).map((value) => ({ kind: 'Literal', value, type }));
}

export async function analyzeWithFrames<T>(
  analyze: (frames: FrameServices) => T,
  context: StatementContext,
  marked?: Query,
): Promise<T> {
  const pivots = new Map<PivotStep, readonly Term[]>();
  let [marksCached, hasMarked] = [true, false];
  const frames: FrameServices = {
    isCached(frame) {
      const isCached = marksCached && context.engine.frames.ownsEntry(frame);
      hasMarked ||= isCached;
      return isCached || frame === marked;
    },
    pivotValues(step, plan) {
      if (!pivots.has(step)) throw new PivotValuesNeeded(step, plan);
      return pivots.get(step)!;
    },
  };
  for (;;) {
    try {
      return analyze(frames);
    } catch (error) {
      if (error instanceof PivotValuesNeeded) pivots.set(error.step, await findPivotValues(error, context));
      // An entry lacks hidden columns, such as the other side's key of a join, and must not make a valid query fail.
      else if (marksCached && hasMarked && isUnresolvedColumn(error)) marksCached = false;
      else throw error;
    }
  }
}
