// A common table that may refer to itself.
import { SqlError } from '../core/errors.js';
import { foldUp, someNode } from '../core/tree.js';
import { sameType, typeSql } from '../core/types.js';
import { asNullable, type Column, newColumn } from '../logical/expression.js';
import { outputOf, type Plan } from '../logical/plan.js';
import type { CommonTable, Query, WithQuery } from '../logical/syntax.js';
import { type Context, type Relation, scopeOf } from './context.js';
import { castColumns, renamed } from './output.js';
import { combineRelations } from './set-operations.js';

const freshCopies = (columns: readonly Column[]) => columns.map((column) => newColumn(asNullable(column)));

/** The inputs that may hold the recursive reference: those whose rows give their results one by one. */
function mayRecur(plan: Plan, input: number): boolean {
  if (plan.kind === 'Join')
    return plan.joinType === 'inner' || (plan.joinType !== 'full' && input === Number(plan.joinType === 'right'));
  if (plan.kind === 'Aggregate') return plan.aggregates.length === 0;
  return plan.kind !== 'Window' && plan.kind !== 'Sort';
}

function checkPlaces(step: Plan, isReference: (plan: Plan) => boolean): void {
  foldUp<Plan, boolean>(step, (plan, inputs) => {
    if (inputs.some((recurs, i) => recurs && !mayRecur(plan, i)))
      throw new SqlError(
        'INVALID_RECURSIVE_REFERENCE.PLACE',
        'A recursive CTE cannot refer to itself under an aggregate, a window or a sort, or on the padded side of a join.',
      );
    return isReference(plan) || inputs.includes(true);
  });
}

export function analyzeRecursive(
  table: CommonTable,
  outer: Context,
  enter: (query: WithQuery, context: Context) => Context,
): Relation {
  const depth = outer.recursionDepth;
  const references = new Set<number>();
  let anchor: Relation | undefined;
  let query: Query = table.query;
  const reference = (): Relation => {
    if (!anchor)
      throw new SqlError(
        'INVALID_RECURSIVE_CTE',
        `\`${table.name}\` can refer to itself only in the last part of a UNION ALL.`,
      );
    const { columns } = renamed(anchor, [], table.columns, table.span);
    const output = freshCopies(columns.map(({ name, column }) => ({ ...column, name })));
    references.add(output[0]?.id);
    return { plan: { kind: 'RecursiveReference', inputs: [], output, depth }, columns: scopeOf(output, [table.name]) };
  };
  let context: Context = {
    ...outer,
    recursionDepth: depth + 1,
    commonTables: new Map(outer.commonTables).set(table.name.toLowerCase(), reference),
  };
  for (; query.kind === 'With'; query = query.body) context = enter(query, context);
  if (query.kind !== 'SetOperation' || query.operator !== 'union') return context.analyzeQuery(query, context);

  const first = query.operands.slice(0, -1);
  anchor = context.analyzeQuery(first.length === 1 ? first[0] : { ...query, operands: first }, context);
  const step = context.analyzeQuery(query.operands.at(-1)!, context);
  const union = combineRelations(query, [anchor, step], context);
  if (references.size === 0) return union;
  if (!query.all)
    throw new SqlError('UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE', 'A recursive CTE needs UNION ALL.', table.span);
  checkPlaces(step.plan, (plan) => plan.kind === 'RecursiveReference' && references.has(plan.output[0]?.id));
  const start = castColumns(anchor, undefined, context);
  const output = freshCopies(
    outputOf(start).map((column, i) => {
      const { type } = union.columns[i].column;
      if (sameType(type, column.type)) return { ...column, type };
      throw new SqlError(
        'CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE',
        `\`${column.name}\` starts as ${typeSql(column.type)}, but grows to ${typeSql(type)}. Cast it in the first part.`,
        table.span,
      );
    }),
  );
  const plan: Plan = {
    kind: 'Recursion',
    inputs: [
      start,
      castColumns(
        step,
        output.map(({ type }) => type),
        context,
      ),
    ],
    output,
    depth,
    maxLevels: table.maxLevels ?? context.settings.get('spark.sql.cteRecursionLevelLimit'),
    maxRows: context.settings.get('spark.sql.cteRecursionRowLimit'),
    wantedRows: Number.POSITIVE_INFINITY,
  };
  return { plan, columns: scopeOf(output) };
}

/** Lets a recursion under a LIMIT stop once it has enough rows, so that it may be endless. LIMIT ALL lifts its row limit. */
export function withWantedRows(plan: Plan, wantedRows: number): Plan {
  if (plan.kind === 'Recursion')
    return { ...plan, wantedRows: Math.min(wantedRows, plan.wantedRows), maxRows: Number.POSITIVE_INFINITY };
  const keepsRows =
    plan.kind === 'Project' || plan.kind === 'View' || plan.kind === 'Union' || !Number.isFinite(wantedRows);
  if (!keepsRows || !someNode<Plan>(plan, ({ kind }) => kind === 'Recursion')) return plan;
  return { ...plan, inputs: plan.inputs.map((input) => withWantedRows(input, wantedRows)) };
}
