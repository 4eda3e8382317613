// What the statements have in common that differ only in the constants of their WHERE clauses.

import type { Parameters } from '../../analyzer/context.js';
import type { Span } from '../../core/errors.js';
import { expressionKey } from '../../logical/canonical.js';
import { nodesIn, type Query, type Term } from '../../logical/syntax.js';
import { mayHoldIdentifierClause } from '../../parser/identifier-clause.js';

export type QueryShape = Readonly<{
  /** Two statements with one key are the same outside of their conditions, and have each of those in the same place. */
  key: string;
  /** Those of its WHERE clauses, in the order of the text. */
  conditions: readonly Term[];
}>;

type Placed = Term & Readonly<{ span: Span }>;

/** A longer text is mostly data, which seldom comes again. */
const MAX_SQL_LENGTH = 10_000;

/** Each constant keeps its length, so that the places of errors in a plan are right for all texts of a shape. */
const withoutConstants = (text: string) => text.replace(/'[^']*'|\b\d+/g, (constant) => '?'.repeat(constant.length));

const isPlaced = (term: Term): term is Placed => term.span !== undefined;
const liesWithin = (inner: Span, outer: Span) => inner.start >= outer.start && inner.end <= outer.end;

/** Undefined if the query has no WHERE clause, or is of a kind that gets no template. */
export function shapeOf(query: Query, sql: string, parameters: Parameters): QueryShape | undefined {
  if (sql.length > MAX_SQL_LENGTH || mayHoldIdentifierClause(sql)) return undefined;
  // A list gets no hole, and may be long.
  for (const { type } of parameters.values()) if (type.kind === 'array') return undefined;
  const conditions: Placed[] = [];
  const parameterTerms: Extract<Term, { kind: 'Parameter' }>[] = [];
  for (const node of nodesIn([query], ['Frame'])) {
    // PySpark passes DataFrames to a statement, and those are not in its text.
    if (node.kind === 'Frame' || node.kind === 'Subquery') return undefined;
    // The version may be a parameter, which is read before analysis and which this walk does not reach.
    if (node.kind === 'Table' && node.asOf) return undefined;
    if (node.kind === 'Filter' && isPlaced(node.condition)) conditions.push(node.condition);
    if (node.kind === 'Parameter') parameterTerms.push(node);
  }
  if (conditions.length === 0) return undefined;
  conditions.sort((a, b) => a.span.start - b.span.start);

  const parts: string[] = [];
  let end = 0;
  for (const { span } of conditions) {
    parts.push(sql.slice(end, span.start), withoutConstants(sql.slice(span.start, span.end)));
    end = span.end;
  }
  parts.push(sql.slice(end));
  for (const { name, span } of parameterTerms) {
    if (conditions.some((condition) => liesWithin(span!, condition.span))) continue;
    const value = parameters.get(name);
    if (!value) return undefined;
    parts.push(expressionKey(value));
  }
  return { key: JSON.stringify(parts), conditions };
}
