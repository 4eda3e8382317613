import { SqlError } from '../../core/errors.js';
import { sameName } from '../../core/names.js';
import { contains, type Expr, idsOf } from '../../logical/expression.js';
import { outputOf, type Project, project } from '../../logical/plan.js';
import type { Term } from '../../logical/syntax.js';
import { type Context, type Relation, type ScopeColumn, visibleColumns } from '../context.js';
import { namedItems } from '../output.js';
import { extended } from '../pipes.js';
import { findColumn, unresolvedColumn } from '../scope.js';
import { lookUpFrameColumn } from './references.js';

const isCalled = (entry: ScopeColumn, name: string) =>
  sameName(entry.name, name) || sameName(`\`${entry.name}\``, name);

/** The columns of this name, or else the field of a struct or the qualified column that its dots lead to. */
export function valuesNamed(input: Relation, name: string): Expr[] {
  const columns = visibleColumns(input).filter((entry) => isCalled(entry, name));
  if (columns.length > 0) return columns.map(({ column }) => column);
  const found = findColumn(input.columns, name.split('.'));
  if (!found) throw unresolvedColumn([name], visibleColumns(input));
  return [found];
}

export function valueNamed(input: Relation, name: string): Expr {
  const [value, other] = valuesNamed(input, name);
  if (other) throw new SqlError('AMBIGUOUS_REFERENCE', `More than one column is called \`${name}\`.`);
  return value;
}

/** All of the columns when `names` is absent. */
export function columnsNamed(input: Relation, names: readonly string[] | undefined): ScopeColumn[] {
  const columns = visibleColumns(input);
  return (
    names?.flatMap((name) => {
      const found = columns.filter((entry) => isCalled(entry, name));
      if (found.length === 0) throw unresolvedColumn([name], columns);
      return found;
    }) ?? columns
  );
}

export function projected(
  input: Relation,
  items: readonly Readonly<{ name: string; expr: Expr; qualifier?: readonly string[]; metadata?: string }>[],
): Relation {
  const outputs = namedItems(items);
  return {
    plan: project(input.plan, outputs),
    columns: items.map(({ name, qualifier = [] }, i) => ({ name, qualifier, column: outputs[i].column })),
  };
}

/** A Project lists every column, so a chain that is both longer and wider than this names only what each step adds. */
const MAX_PROJECTED_DEPTH = 32;
const MAX_PROJECTED_WIDTH = 48;

export function withColumns(input: Relation, terms: readonly Term[], context: Context): Relation {
  const all = extended(input, terms, context);
  let { columns } = input;
  for (const fresh of all.columns.slice(columns.length)) {
    const isReplaced = (entry: ScopeColumn) => !entry.hidden && sameName(entry.name, fresh.name);
    columns = columns.some(isReplaced)
      ? columns.map((entry) => (isReplaced(entry) ? fresh : entry))
      : [...columns, fresh];
  }
  const { inputs, items } = all.plan as Project;
  const added = items.slice(outputOf(inputs[0]).length);
  const isLongAndWide =
    context.frameInputs![0].frame.depth > MAX_PROJECTED_DEPTH && columns.length > MAX_PROJECTED_WIDTH;
  if (isLongAndWide && !added.some(({ expr }) => contains(expr, 'Subquery'))) {
    const projections = [added.map(({ expr }) => expr)];
    return { plan: { kind: 'Expand', inputs, columns: added.map(({ column }) => column), projections }, columns };
  }
  if (items.length === columns.length) return { plan: all.plan, columns };
  // Passing the replaced columns on would make a long chain quadratic.
  const kept = idsOf(columns.map(({ column }) => column));
  const byId = new Map(items.map((item) => [item.column.id, item]));
  return {
    plan: project(
      inputs[0],
      [...kept].map((id) => byId.get(id)!),
    ),
    columns,
  };
}

export function renameColumns(input: Relation, renames: readonly (readonly [string, string])[]): Relation {
  const items = visibleColumns(input).map(({ name, qualifier, column }) => {
    const renamed = renames.reduce((current, [from, to]) => (sameName(current, from) ? to : current), name);
    return { name: renamed, expr: column, qualifier: renamed === name ? qualifier : [] };
  });
  return projected(input, items);
}

export function dropColumns(
  input: Relation,
  names: readonly string[],
  terms: readonly Term[],
  context: Context,
): Relation {
  const resolved = terms.flatMap((written) => {
    const term = written.kind === 'Alias' ? written.term : written;
    if (term.kind !== 'Name') return [];
    const { frameId, parts } = term;
    const scope = { context, columns: input.columns };
    return (frameId === undefined ? findColumn(input.columns, parts) : lookUpFrameColumn(frameId, parts, scope)) ?? [];
  });
  const ids = idsOf(resolved.filter((expr) => expr.kind === 'Column'));
  const kept = visibleColumns(input).filter(
    ({ name, column }) => !ids.has(column.id) && !names.some((other) => sameName(other, name)),
  );
  return projected(
    input,
    kept.map((entry) => ({ ...entry, expr: entry.column })),
  );
}
