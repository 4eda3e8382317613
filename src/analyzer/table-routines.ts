// Calls of table functions that CREATE FUNCTION defined. The body takes the call's place, as a view's does.

import { SqlError } from '../core/errors.js';
import { isFoldable } from '../logical/evaluate.js';
import type { Expr } from '../logical/expression.js';
import { contains, named } from '../logical/expression.js';
import { ONE_ROW, outputOf, project } from '../logical/plan.js';
import type { Routine } from '../logical/statement.js';
import type { Query, TableFunctionQuery } from '../logical/syntax.js';
import { parseQuery } from '../parser/parse.js';
import type { Context, FoundRoutine, Relation } from './context.js';
import { scopeOf, visibleColumns } from './context.js';
import { resolveTerm } from './expressions.js';
import { asCall } from './generators.js';
import { castColumns, renamed } from './output.js';
import { inRoutine, routineArgumentsOf } from './routines.js';

const ARGUMENTS = '$arguments';

const parsedBodies = new WeakMap<Routine, Query>();

/** It is the same tree each time, so the names that were loaded for it are found again. */
export function tableBodyOf(routine: Routine): Query {
  if (!parsedBodies.has(routine)) parsedBodies.set(routine, parseQuery(routine.body));
  return parsedBodies.get(routine)!;
}

/** Arguments that are not constant become a row, to which the body is joined laterally. */
function joinedToArguments(body: Query, row: Relation, context: Context): Relation {
  const left: Query = { kind: 'Table', name: [ARGUMENTS] };
  const commonTables = new Map([[ARGUMENTS, () => row]]);
  const join: Query = { kind: 'Join', left, right: body, lateral: true, joinKind: 'inner' };
  const { plan, columns } = context.analyzeQuery(join, { ...context, commonTables });
  return { plan, columns: columns.slice(row.columns.length) };
}

function analyzeBody({ routine, routines }: FoundRoutine, args: readonly Expr[], caller: Context): Relation {
  const body = tableBodyOf(routine);
  const context = { ...caller, routines, parameters: new Map(), commonTables: new Map(), sessionVariables: undefined };
  const names = routine.parameters.map(({ name }) => name);
  try {
    if (args.every(isFoldable))
      return context.analyzeQuery(body, {
        ...context,
        outer: undefined,
        routineArguments: { routineName: routine.name, values: args.map((value, i) => ({ name: names[i], value })) },
      });
    const items = args.map((arg, i) => named(arg, names[i]));
    const columns = scopeOf(
      items.map(({ column }) => column),
      [routine.name],
    );
    return joinedToArguments(
      body,
      { plan: project(ONE_ROW, items), columns },
      { ...context, routineArguments: undefined },
    );
  } catch (error) {
    throw inRoutine(routine, error);
  }
}

export function analyzeTableRoutine(query: TableFunctionQuery, found: FoundRoutine, context: Context): Relation {
  const { name, tableColumns = [] } = found.routine;
  const args = routineArgumentsOf(asCall(query), found.routine, { context, columns: [] }, { resolveTerm });
  if (args.some((arg) => contains(arg, 'Aggregate') || contains(arg, 'Window')))
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', `An argument of \`${name}\` cannot aggregate.`);
  const body = analyzeBody(found, args, context);
  if (tableColumns.length === 0) {
    const plan = castColumns(body, undefined, context);
    return { plan, columns: scopeOf(outputOf(plan), [name]) };
  }
  const columnCount = visibleColumns(body).length;
  if (columnCount !== tableColumns.length)
    throw new SqlError(
      'USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH',
      `\`${name}\` declares ${tableColumns.length} columns, but its query gives ${columnCount}.`,
    );
  const relation = renamed(
    body,
    [],
    tableColumns.map((column) => column.name),
  );
  const plan = castColumns(
    relation,
    tableColumns.map(({ type }) => type),
    context,
  );
  return { plan, columns: scopeOf(outputOf(plan), [name]) };
}
