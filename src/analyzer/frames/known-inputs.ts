// Analyzing SQL's own nodes over relations that are analyzed already.

import type { DataType } from '../../core/types.js';
import type { Expr } from '../../logical/expression.js';
import { isSameFrame } from '../../logical/frame-syntax.js';
import type { Query, Term } from '../../logical/syntax.js';
import type { Context, Relation } from '../context.js';
import { projected } from './columns.js';

/** A context in which each of `queries` is analyzed already. One that occurs twice takes its relations in order. */
export function withKnown(context: Context, queries: readonly Query[], relations: readonly Relation[]): Context {
  const waiting: (Query | undefined)[] = [...queries];
  const analyzeQuery = (query: Query, inner: Context) => {
    const isMeant = (other: Query | undefined) => other === query || isSameFrame(other, query);
    // A subquery may read the step's own input, and then needs columns of its own.
    const position = inner.outer === context.outer ? waiting.findIndex(isMeant) : -1;
    if (position < 0) return context.analyzeQuery(query, inner);
    if (waiting.findLastIndex(isMeant) > position) waiting[position] = undefined;
    return relations[position];
  };
  return { ...context, analyzeQuery };
}

export function over(input: Relation, context: Context, build: (from: Query) => Query): Relation {
  const from: Query = { kind: 'OneRow' };
  return context.analyzeQuery(build(from), withKnown(context, [from], [input]));
}

export const selectOver = (input: Relation, context: Context, items: readonly Term[]) =>
  over(input, context, (from) => ({ kind: 'Select', from, items }));

/** Gives one row, whatever the items are. */
export const aggregateOver = (input: Relation, context: Context, items: readonly Term[]) =>
  over(input, context, (from) => ({ kind: 'Select', from, items, groupBy: [] }));

/** The values under names that `numberedTerm` gives, since their own may repeat. */
export const numbered = (input: Relation, values: readonly Expr[]) =>
  projected(
    input,
    values.map((expr, position) => ({ name: `c${position}`, expr })),
  );

export const numberedTerm = (position: number): Term => ({ kind: 'Name', parts: [`c${position}`] });
export const castTerm = (term: Term, type: DataType, orNull = false): Term => ({ kind: 'Cast', term, type, orNull });
