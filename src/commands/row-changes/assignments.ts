// From the assignments of a SET or an INSERT clause to a value for each column of the table.

import type { Scope } from '../../analyzer/context.js';
import { resolveAssignedValue, type Target } from '../../analyzer/row-changes.js';
import { fieldOf, findColumn, unresolvedColumn } from '../../analyzer/scope.js';
import { hasLimits, type TableColumn, withoutLimits } from '../../core/declared-types.js';
import { atSpan, SqlError } from '../../core/errors.js';
import { findNamed, sameName } from '../../core/names.js';
import { STRING } from '../../core/types.js';
import type { StatementContext } from '../../engine/statement-context.js';
import { apply } from '../../logical/build.js';
import { type Expr, literal } from '../../logical/expression.js';
import type { Assignment } from '../../logical/statement.js';
import { assigned, defaultOf } from '../columns.js';
import { isDefaultKeyword } from '../insert.js';

/** `path` leads to a field of the column, or is empty. Without a `value` it gets its default. */
type Setting = Readonly<{ place: number; path: readonly string[]; value: Expr | undefined }>;

/** What the assignments of one statement have in common. `columns` are the table's, as it declares them. */
export type Assigner = Readonly<{ target: Target; columns: readonly TableColumn[]; context: StatementContext }>;

const invalid = (reason: string) => new SqlError('DATATYPE_MISMATCH.INVALID_ROW_LEVEL_OPERATION_ASSIGNMENTS', reason);

/** The longest qualifier wins, as it does when a column is read. */
function placeOf(parts: readonly string[], { columns }: Target): Pick<Setting, 'place' | 'path'> {
  if (!findColumn(columns, parts)) throw unresolvedColumn(parts, columns);
  for (let length = parts.length; ; length--) {
    const found = findColumn(columns, parts.slice(0, length));
    const place = columns.findIndex(({ column }) => column === found);
    if (place >= 0) return { place, path: parts.slice(length) };
  }
}

function settingOf({ column, value }: Assignment, scope: Scope, target: Target): Setting {
  const isDefault = isDefaultKeyword(value) && !findNamed(scope.columns, 'default');
  return {
    ...atSpan(column.span, () => placeOf(column.parts, target)),
    value: isDefault ? undefined : resolveAssignedValue(value, scope),
  };
}

function newValue(old: Expr, column: TableColumn, settings: readonly Setting[], context: StatementContext): Expr {
  if (settings.length === 0) return old;
  const whole = settings.find(({ path }) => path.length === 0);
  if (whole && settings.length > 1) throw invalid(`\`${column.name}\` is assigned more than once.`);
  if (whole) return assigned(whole.value ?? defaultOf(column, context), column, context);
  const type = column.declared ?? column.type;
  if (type.kind !== 'struct') throw invalid(`\`${column.name}\` is not a struct, so it can only be assigned whole.`);
  const namesAndValues = type.fields.flatMap(({ name, type: declared }) => {
    const child = {
      name,
      type: withoutLimits(declared),
      nullable: true,
      declared: hasLimits(declared) ? declared : undefined,
    };
    const own = settings.filter(({ path }) => sameName(path[0], name));
    const inside = own.map((setting) => ({ ...setting, path: setting.path.slice(1) }));
    return [literal(name, STRING), newValue(fieldOf(old, name), child, inside, context)];
  });
  return apply('named_struct', namesAndValues);
}

/** A column that is not assigned keeps its value. */
export function updatedValues(assignments: readonly Assignment[], scope: Scope, assigner: Assigner): Expr[] {
  const { target, columns, context } = assigner;
  const settings = assignments.map((assignment) => settingOf(assignment, scope, target));
  return columns.map((column, i) => {
    const own = settings.filter(({ place }) => place === i);
    return newValue(target.columns[i].column, column, own, context);
  });
}

/** A column that is not assigned gets its default. */
export function insertedValues(assignments: readonly Assignment[], scope: Scope, assigner: Assigner): Expr[] {
  const { target, columns, context } = assigner;
  const settings = assignments.map((assignment) => settingOf(assignment, scope, target));
  if (settings.some(({ path }) => path.length > 0)) throw invalid('INSERT takes whole columns, not their fields.');
  return columns.map((column, i) => {
    const own = settings.filter(({ place }) => place === i);
    return own.length === 0 ? defaultOf(column, context) : newValue(target.columns[i].column, column, own, context);
  });
}

/** For `SET *` and `INSERT *`: each column takes the source's column of its name. */
export function valuesByName(source: Scope['columns'], { columns, context }: Assigner): Expr[] {
  return columns.map((column) => {
    const value = findColumn(source, [column.name]);
    if (!value) throw unresolvedColumn([column.name], source);
    return assigned(value, column, context);
  });
}
