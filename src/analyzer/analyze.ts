// From an unresolved query to a typed plan. A pure function of the names that were loaded for it.

import { randomBytes } from 'node:crypto';
import { atSpan, SqlError } from '../core/errors.js';
import { filter, ONE_ROW, type Plan } from '../logical/plan.js';
import type { Query, Term } from '../logical/syntax.js';
import { countClause } from './clause-limit.js';
import { analyzeWith } from './common-tables.js';
import type { Context, Relation } from './context.js';
import { constantIn } from './context.js';
import { resolveCondition, resolveConstant } from './expressions.js';
import { analyzeFrame } from './frames/frames.js';
import { analyzeLateralView } from './generators.js';
import { withInputFile } from './input-file.js';
import { analyzeJoin } from './joins.js';
import { analyzeTable, analyzeTableFunction, analyzeValues } from './leaves.js';
import { findVariable } from './names.js';
import { aliased, castColumns } from './output.js';
import { assigned, dropped, extended } from './pipes.js';
import { analyzePivot, analyzeUnpivot } from './pivots.js';
import { withWantedRows } from './recursion.js';
import { analyzeSelect, analyzeSort } from './select.js';
import { combineRelations } from './set-operations.js';

function rowCountOf(term: Term, clause: string, context: Context): number {
  const expr = term.kind === 'Name' && !findVariable(term.parts, context) ? undefined : resolveConstant(term, context);
  const value = expr?.type.kind === 'int' ? (constantIn(context, expr) as number | null) : undefined;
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

function analyzeNode(query: Query, context: Context): Relation {
  switch (query.kind) {
    case 'Frame':
      return analyzeFrame(query, { ...context, analyzeQuery, commonTables: new Map() }).relation;
    case 'OneRow':
      return { plan: ONE_ROW, columns: [] };
    case 'Table':
      return analyzeTable(query, context);
    case 'Values':
      return analyzeValues(query.rows, context);
    case 'TableFunction':
      return analyzeTableFunction(query, context);
    case 'Aliased':
      return aliased(context.analyzeQuery(query.from, context), query);
    case 'Select':
      return analyzeSelect(query, context);
    case 'Join':
      return analyzeJoin(query, context);
    case 'SetOperation':
      return combineRelations(
        query,
        query.operands.map((operand) => context.analyzeQuery(operand, context)),
        context,
      );
    case 'With':
      return analyzeWith(query, context);
    case 'Pivot':
      return analyzePivot(query, context);
    case 'Unpivot':
      return analyzeUnpivot(query, context);
    case 'LateralView':
      return analyzeLateralView(query, context);
    case 'Extend':
      return extended(context.analyzeQuery(query.from, context), query.items, context);
    case 'Assign':
      return query.items.reduce(
        (input, item) => assigned(input, item, context),
        context.analyzeQuery(query.from, context),
      );
    case 'Drop':
      return dropped(context.analyzeQuery(query.from, context), query.names);
    case 'Filter': {
      const input = context.analyzeQuery(query.from, context);
      const { plan, columns } = withInputFile(input, [query.condition]);
      const scope = { context, columns };
      const condition =
        context.conditionFor?.(query.condition, scope) ?? resolveCondition(query.condition, scope, 'WHERE');
      return { ...input, plan: filter(plan, [condition]) };
    }
    case 'Sort':
      return analyzeSort(query, context);
    case 'Limit': {
      const { plan, columns } = context.analyzeQuery(query.from, context);
      const limit = query.limit ? rowCountOf(query.limit, 'LIMIT', context) : Number.POSITIVE_INFINITY;
      const offset = query.offset ? rowCountOf(query.offset, 'OFFSET', context) : 0;
      if (query.limit && limit + offset >= 2 ** 31)
        throw new SqlError('SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT', 'LIMIT and OFFSET together must fit an INT.');
      const input = query.limit === undefined ? plan : withWantedRows(plan, limit + offset);
      return { plan: query.limit || offset > 0 ? { kind: 'Limit', inputs: [input], limit, offset } : input, columns };
    }
  }
}

function analyzeQuery(query: Query, context: Context): Relation {
  countClause(context);
  return atSpan(query.span, () => analyzeNode(query, context));
}

export type Inputs = Pick<
  Context,
  | 'names'
  | 'routines'
  | 'settings'
  | 'parameters'
  | 'startTime'
  | 'database'
  | 'sessionVariables'
  | 'isCached'
  | 'pivotValues'
  | 'functions'
  | 'conditionFor'
>;

export function rootContext(inputs: Inputs): Context {
  const seeds = new Map<object, bigint>();
  const seedFor = (call: object) => {
    if (!seeds.has(call)) seeds.set(call, randomBytes(8).readBigInt64LE());
    return seeds.get(call)!;
  };
  return { ...inputs, seedFor, commonTables: new Map(), recursionDepth: 0, clauses: { count: 0 }, analyzeQuery };
}

/** The plan's output is the query's columns, with their names. */
export function analyze(query: Query, inputs: Inputs): Plan {
  const context = rootContext(inputs);
  return castColumns(analyzeQuery(query, context), undefined, context);
}
