// From an unresolved query to a typed plan. A pure function of the names that were loaded for it.
import { randomBytes } from 'node:crypto';
import { atSpan, SqlError } from '../core/errors.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { filter, ONE_ROW, type Plan } from '../logical/plan.js';
import type { CommonTable, Query, Term } from '../logical/syntax.js';
import { type Context, type Relation, visibleColumns } from './context.js';
import { resolveCondition, resolveConstant } from './expressions.js';
import { analyzeJoin } from './joins.js';
import { analyzeTable, analyzeTableFunction, analyzeValues } from './leaves.js';
import { castColumns, renamed } from './output.js';
import { analyzeSelect, rejectAggregates, resolveSortKey } from './select.js';
import { analyzeSetOperation } from './set-operations.js';

function rowCountOf(term: Term, clause: string, context: Context): number {
  const expr = resolveConstant(term, context);
  const value = expr?.type.kind === 'int' ? (evaluateConstant(expr) as number | null) : undefined;
  if (typeof value === 'number' && value >= 0) return value;
  const problem = !expr
    ? 'IS_UNFOLDABLE'
    : value === undefined
      ? 'DATA_TYPE'
      : value === null
        ? 'IS_NULL'
        : 'IS_NEGATIVE';
  throw new SqlError(
    `INVALID_LIMIT_LIKE_EXPRESSION.${problem}`,
    `${clause} takes a constant INT that is not negative.`,
    term.span,
  );
}

function withCommonTables(tables: readonly CommonTable[], outer: Context): Context {
  let context = outer;
  for (const [i, table] of tables.entries()) {
    const name = table.name.toLowerCase();
    if (tables.findIndex((other) => other.name.toLowerCase() === name) < i)
      throw new SqlError('DUPLICATED_CTE_NAMES', `WITH defines \`${table.name}\` twice.`, table.span);
    context = { ...context, commonTables: new Map(context.commonTables).set(name, { table, context }) };
  }
  return context;
}

function analyzeNode(query: Query, context: Context): Relation {
  switch (query.kind) {
    case 'OneRow':
      return { plan: ONE_ROW, columns: [] };
    case 'Table':
      return analyzeTable(query, context);
    case 'Values':
      return analyzeValues(query.rows, context);
    case 'TableFunction':
      return analyzeTableFunction(query.name, query.args, context);
    case 'Aliased':
      return renamed(analyzeQuery(query.from, context), [query.name], query.columns);
    case 'Select':
      return analyzeSelect(query, [], context);
    case 'Join':
      return analyzeJoin(query, context);
    case 'SetOperation':
      return analyzeSetOperation(query, context);
    case 'With':
      return analyzeQuery(query.body, withCommonTables(query.tables, context));
    case 'Filter': {
      const { plan, columns } = analyzeQuery(query.from, context);
      return { plan: filter(plan, [resolveCondition(query.condition, { context, columns }, 'WHERE')]), columns };
    }
    case 'Sort': {
      if (query.from.kind === 'Select') return analyzeSelect(query.from, query.keys, context);
      const { plan, columns } = analyzeQuery(query.from, context);
      const keys = query.keys.map((item) => resolveSortKey(item, visibleColumns({ columns }), { context, columns }));
      for (const [i, { expr }] of keys.entries()) rejectAggregates(expr, query.keys[i].term);
      return { plan: { kind: 'Sort', inputs: [plan], keys }, columns };
    }
    case 'Limit': {
      const { plan, columns } = analyzeQuery(query.from, context);
      const limit = query.limit ? rowCountOf(query.limit, 'LIMIT', context) : Number.POSITIVE_INFINITY;
      return {
        plan: {
          kind: 'Limit',
          inputs: [plan],
          limit,
          offset: query.offset ? rowCountOf(query.offset, 'OFFSET', context) : 0,
        },
        columns,
      };
    }
  }
}

const analyzeQuery = (query: Query, context: Context): Relation =>
  atSpan(query.span, () => analyzeNode(query, context));

export type Inputs = Pick<Context, 'names' | 'settings' | 'parameters' | 'startTime'>;

export function rootContext(inputs: Inputs): Context {
  const seeds = new Map<object, bigint>();
  const seedFor = (call: object) => {
    if (!seeds.has(call)) seeds.set(call, randomBytes(8).readBigInt64LE());
    return seeds.get(call)!;
  };
  return { ...inputs, seedFor, commonTables: new Map(), analyzeQuery };
}

/** The plan's output is the query's columns, with their names. */
export function analyze(query: Query, inputs: Inputs): Plan {
  const context = rootContext(inputs);
  return castColumns(analyzeQuery(query, context), undefined, context);
}
