// A query block that calls window() reads a column `window`, which a generator adds to its input.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { findFunction } from '../functions/registry.js';
import { expressionKey } from '../logical/canonical.js';
import { positionalArguments } from '../logical/named-arguments.js';
import { callsIn, callTerm, type SelectQuery, type Term } from '../logical/syntax.js';
import type { Context, Relation } from './context.js';
import { resolveGenerator, withGenerator } from './generators.js';

const QUALIFIER = '$window';

/** Copies each node once, since grouping sets name their members by identity. */
export function copyReplacing<T>(node: T, copies: Map<unknown, unknown>): T {
  if (typeof node !== 'object' || node === null || ['Literal', 'Subquery'].includes((node as unknown as Term).kind))
    return node;
  if (!copies.has(node))
    copies.set(
      node,
      Array.isArray(node)
        ? node.map((child) => copyReplacing(child, copies))
        : Object.fromEntries(Object.entries(node).map(([key, child]) => [key, copyReplacing(child, copies)])),
    );
  return copies.get(node) as T;
}

export function withTimeWindow(select: SelectQuery, input: Relation, context: Context): [SelectQuery, Relation] {
  const { items, groupBy, groupingSets } = select;
  const calls = callsIn([...items, ...(groupBy ?? [])], 'window');
  if (calls.length === 0) return [select, input];
  const generators = calls.map((call) =>
    resolveGenerator(
      callTerm('$explode_windows', positionalArguments(call, findFunction('window')!), call.span),
      { context, columns: input.columns },
      ['window'],
    ),
  );
  if (new Set(generators.map(({ source }) => expressionKey(source))).size > 1)
    throw new SqlError('_LEGACY_ERROR_TEMP_1039', 'A query block can have only one time window.', calls[1].span);
  const copies = new Map(calls.map((call) => [call, { kind: 'Name', parts: [QUALIFIER, 'window'], span: call.span }]));
  const column = {
    name: 'window',
    qualifier: [QUALIFIER],
    column: generators[0].columns[0],
    hidden: items.some(({ kind }) => kind === 'Star'),
  };
  return [
    { ...select, ...copyReplacing({ items, groupBy, groupingSets }, copies) },
    {
      plan: withGenerator(input.plan, generators[0]),
      columns: [...input.columns.filter(({ name }) => !sameName(name, 'window')), column],
    },
  ];
}
