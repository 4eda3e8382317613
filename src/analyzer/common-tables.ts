// WITH. A common table is analyzed afresh for each use.
import { SqlError } from '../core/errors.js';
import type { CommonTable, WithQuery } from '../logical/syntax.js';
import type { CommonTableSource, Context, Relation } from './context.js';
import { correlationAtDefinition } from './correlation.js';
import { renamed } from './output.js';
import { analyzeRecursive } from './recursion.js';

function sourceOf(table: CommonTable, isRecursive: boolean, home: Context): CommonTableSource {
  return (user) => {
    const context = {
      ...home,
      outer: correlationAtDefinition(user.outer, home.outer),
      recursionDepth: user.recursionDepth,
    };
    const relation = isRecursive
      ? analyzeRecursive(table, context, withCommonTables)
      : context.analyzeQuery(table.query, context);
    return renamed(relation, [table.name], table.columns, table.span);
  };
}

export function withCommonTables(
  { tables, recursive = false }: Pick<WithQuery, 'tables' | 'recursive'>,
  outer: Context,
  unused = new Set<CommonTableSource>(),
): Context {
  let context = outer;
  for (const [i, table] of tables.entries()) {
    const name = table.name.toLowerCase();
    if (tables.findIndex((other) => other.name.toLowerCase() === name) < i)
      throw new SqlError('DUPLICATED_CTE_NAMES', `WITH defines \`${table.name}\` twice.`, table.span);
    const analyze = sourceOf(table, recursive, context);
    const source: CommonTableSource = (user) => {
      unused.delete(source);
      return analyze(user);
    };
    unused.add(source);
    context = { ...context, commonTables: new Map(context.commonTables).set(name, source) };
  }
  return context;
}

export function analyzeWith(query: WithQuery, context: Context): Relation {
  const unused = new Set<CommonTableSource>();
  const relation = context.analyzeQuery(query.body, withCommonTables(query, context, unused));
  // A table that nothing uses must still be valid.
  for (const source of [...unused].reverse()) if (unused.has(source)) source(context);
  return relation;
}
