// The columns that a DataFrame's step can reach beyond its input's names.
import { SqlError } from '../../core/errors.js';
import { patternOf } from '../../functions/string/pattern.js';
import { type Column, type Expr, idsOf, passed } from '../../logical/expression.js';
import { outputOf, type Plan, project } from '../../logical/plan.js';
import type { QualifiedName, StarTerm } from '../../logical/syntax.js';
import type { Correlation } from '../context.js';
import { type AnalyzedFrame, type Relation, type Scope, type ScopeColumn, visibleColumns } from '../context.js';
import { expandStar, fieldOf, findColumn, type Item, quotedName, unresolvedColumn } from '../scope.js';

type Visit = Readonly<{ analyzed: AnalyzedFrame; above?: Visit }>;

/** Follows a column of the visited frame up to the scope. Gives undefined if a step on the way dropped it. */
function inScope({ above }: Visit, column: Column, scope: Scope): ScopeColumn | undefined {
  let { id } = column;
  for (let visit = above; visit; visit = visit.above) id = visit.analyzed.renewed?.get(id) ?? id;
  return scope.columns.find((entry) => entry.column.id === id);
}

function columnInScope(visit: Visit, parts: QualifiedName, scope: Scope): Expr | undefined {
  const { columns } = visit.analyzed.relation;
  let base = findColumn(columns, parts);
  if (!base) return undefined;
  let nameLength = parts.length;
  for (; base.kind !== 'Column'; nameLength--) base = base.inputs[0];
  const found = inScope(visit, base, scope);
  return found && parts.slice(nameLength).reduce<Expr>(fieldOf, found.column);
}

function itemsInScope(visit: Visit, scope: Scope): Item[] | undefined {
  const found = visibleColumns(visit.analyzed.relation).map(({ column }) => inScope(visit, column, scope));
  return found.every((entry) => entry !== undefined)
    ? found.map((entry) => ({ ...entry, expr: entry.column }))
    : undefined;
}

/** `df.col(name)`. Undefined if the frame has no such column, or if that does not reach the scope. */
export const lookUpFrameColumn = (frameId: number, parts: QualifiedName, scope: Scope): Expr | undefined =>
  nearest(frameId, parts, scope, (visit) => columnInScope(visit, parts, scope));

/** The columns of `df.col('*')`, or undefined if one of them does not reach the scope. */
export const lookUpFrameStar = (frameId: number, scope: Scope): Item[] | undefined =>
  nearest(frameId, ['*'], scope, (visit) => itemsInScope(visit, scope));

const outOfReach = (parts: QualifiedName) =>
  new SqlError(
    'CANNOT_RESOLVE_DATAFRAME_COLUMN',
    `${quotedName(parts)} is of another DataFrame, or was dropped or replaced on the way to this one.`,
  );

export function missingFrameColumn(frameId: number, parts: QualifiedName, scope: Scope): SqlError {
  const own = [...levelsBelow(scope)].flat().find(({ analyzed }) => analyzed.frame.id === frameId)?.analyzed
    .relation.columns;
  return own && !findColumn(own, parts) ? unresolvedColumn(parts, own) : outOfReach(parts);
}

/** What a star stands for, be it SQL's, `df.col('*')` or `df.colRegex()`. */
export function starItemsIn(star: StarTerm, scope: Scope, outer?: Correlation): Item[] {
  const items =
    star.frameId !== undefined && star.qualifier.length === 0
      ? lookUpFrameStar(star.frameId, scope)
      : expandStar(star, scope.columns, outer);
  if (!items) throw outOfReach(['*']);
  if (star.pattern === undefined) return items;
  const pattern = patternOf(`(?i)^(?:${star.pattern})\\z`);
  return items.filter(({ name }) => pattern.test(name));
}

/** The frames that the step is built on, nearest first. */
function* levelsBelow({ context }: Scope): Iterable<Visit[]> {
  let level: Visit[] = (context.frameInputs ?? []).map((analyzed) => ({ analyzed }));
  while (level.length > 0) {
    yield level;
    level = level.flatMap((above) => {
      // The mark of a cache is no step, and must not change which is nearer.
      const visit = above.analyzed.isCacheMark ? { analyzed: above.analyzed.inputs[0], above } : above;
      // A union's columns are those of its first input.
      return visit.analyzed.inputs
        .slice(0, visit.analyzed.renewed ? 1 : undefined)
        .map((analyzed) => ({ analyzed, above: visit }));
    });
  }
}

/** Where a frame occurs twice, as under both sides of a join, the nearer one is meant. */
function nearest<T>(
  frameId: number,
  parts: QualifiedName,
  scope: Scope,
  find: (visit: Visit) => T | undefined,
): T | undefined {
  for (const level of levelsBelow(scope)) {
    const found = level
      .filter(({ analyzed }) => analyzed.frame.id === frameId)
      .map(find)
      .filter((result) => result !== undefined);
    if (found.length === 1) return found[0];
    if (found.length > 1)
      throw new SqlError(
        'AMBIGUOUS_COLUMN_REFERENCE',
        `${quotedName(parts)} is of a DataFrame that is on both sides of a join. Give each side an alias(), and use col('alias.name').`,
      );
  }
  return undefined;
}

const PASSES_COLUMNS: ReadonlySet<Plan['kind']> = new Set([
  'Project',
  'Filter',
  'Sort',
  'Limit',
  'Repartition',
  'Window',
  'View',
]);

function withAllColumnsPassed(root: Plan): Plan {
  const chain = [root];
  for (const plan of chain) if (PASSES_COLUMNS.has(plan.kind)) chain.push(plan.inputs[0]);
  return chain.reduceRight((input, plan) => {
    if (plan.kind === 'View') return input;
    if (plan.kind !== 'Project') return { ...plan, inputs: [input] };
    const own = idsOf(outputOf(plan));
    return project(input, [
      ...plan.items,
      ...outputOf(input)
        .filter(({ id }) => !own.has(id))
        .map(passed),
    ]);
  });
}

/** As in Spark, a filter or a sort may use a column that an earlier step left out. */
export function withColumnsBehind(input: AnalyzedFrame): Relation {
  const plan = withAllColumnsPassed(input.relation.plan);
  const columns = [...input.relation.columns];
  const left = idsOf(outputOf(plan));
  for (const { column } of columns) left.delete(column.id);
  for (let frame = input; frame.inputs.length === 1; ) {
    frame = frame.inputs[0];
    const taken = new Set(columns.map(({ name }) => name.toLowerCase()));
    for (const entry of frame.relation.columns)
      if (left.delete(entry.column.id))
        columns.push(taken.has(entry.name.toLowerCase()) ? { ...entry, hidden: true } : entry);
  }
  return { plan, columns };
}
