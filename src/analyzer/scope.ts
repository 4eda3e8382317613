// Finding columns and their fields by name.

import { atSpan, SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { didYouMean } from '../core/suggest.js';
import { type Field, INT, isNumeric, quoteIdentifier, STRING, type StructType, typeSql } from '../core/types.js';
import { apply, call, cast } from '../logical/build.js';
import { constantValue } from '../logical/evaluate.js';
import { type Expr, literal } from '../logical/expression.js';
import type { QualifiedName, StarTerm } from '../logical/syntax.js';
import type { Correlation, ScopeColumn } from './context.js';
import { asArgument } from './correlation.js';

export const quotedName = (parts: QualifiedName) => parts.map(quoteIdentifier).join('.');

const endsWith = (qualifier: QualifiedName, parts: QualifiedName) =>
  parts.length <= qualifier.length &&
  parts.every((part, i) => sameName(part, qualifier[qualifier.length - parts.length + i]));

/** What a name means: nothing, an expression, or something that is wrong with it, which counts if it has no other meaning. */
export type Lookup = Expr | SqlError | undefined;

/** The expression of the first lookup that has one. Failing that, it throws the first error, if there is one. */
export function firstFound(...lookups: Lookup[]): Expr | undefined {
  const found = lookups.find((lookup): lookup is Expr => lookup !== undefined && !(lookup instanceof SqlError));
  const error = lookups.find((lookup) => lookup instanceof SqlError);
  if (!found && error) throw error;
  return found;
}

/** `accessor` is the function that takes a field by its position. */
function lookUpInStruct(accessor: string, value: Expr, fields: readonly Field[], name: string): Expr | SqlError {
  const indexes = fields.flatMap((candidate, i) => (sameName(candidate.name, name) ? [i] : []));
  if (indexes.length === 1) return call(accessor, value, literal(indexes[0], INT));
  if (indexes.length > 1)
    return new SqlError('AMBIGUOUS_REFERENCE_TO_FIELDS', `The struct has more than one field \`${name}\`.`);
  const names = fields.map((candidate) => candidate.name);
  return new SqlError('FIELD_NOT_FOUND', `The struct has no field \`${name}\`.${didYouMean(name, names)}`);
}

export function lookUpField(value: Expr | SqlError, name: string): Expr | SqlError {
  if (value instanceof SqlError) return value;
  const { type } = value;
  if (type.kind === 'struct') return lookUpInStruct('$field', value, type.fields, name);
  if (type.kind === 'array' && type.element.kind === 'struct')
    return lookUpInStruct('$fields', value, type.element.fields, name);
  if (type.kind === 'map') {
    const key = literal(name, STRING);
    if (!isNumeric(type.key) && type.key.kind !== 'boolean') return call('$item', value, key);
    // A name that is no key of this type fails even when there are no rows.
    const parsed = constantValue(cast(key, type.key));
    return parsed === undefined
      ? new SqlError('CAST_INVALID_INPUT', `\`${name}\` is no key of a map from ${typeSql(type.key)}.`)
      : call('$item', value, literal(parsed, type.key));
  }
  return new SqlError(
    'INVALID_EXTRACT_BASE_FIELD_TYPE',
    `\`${name}\` cannot be taken from a value of type ${typeSql(type)}.`,
  );
}

export const fieldOf = (value: Expr, name: string): Expr => firstFound(lookUpField(value, name))!;

/** The longest qualifier wins; what follows the column's name are fields. */
export function lookUpColumn(columns: readonly ScopeColumn[], parts: QualifiedName): Lookup {
  for (let length = parts.length - 1; length >= 0; length--) {
    const qualifier = parts.slice(0, length);
    const name = parts[length].toLowerCase();
    const found = columns.filter(
      (candidate) =>
        candidate.name.toLowerCase() === name &&
        !candidate.isRepeat &&
        (length > 0 || !candidate.hidden) &&
        endsWith(candidate.qualifier, qualifier),
    );
    const preferred = found.some(({ hidden }) => !hidden) ? found.filter(({ hidden }) => !hidden) : found;
    if (preferred.some(({ column }) => column.id !== preferred[0].column.id)) {
      const choices = preferred.map((candidate) => quotedName([...candidate.qualifier, candidate.name]));
      return new SqlError('AMBIGUOUS_REFERENCE', `${quotedName(parts)} could be ${choices.join(' or ')}.`);
    }
    if (preferred.length > 0) return parts.slice(length + 1).reduce<Expr | SqlError>(lookUpField, preferred[0].column);
  }
  return undefined;
}

export const findColumn = (columns: readonly ScopeColumn[], parts: QualifiedName) =>
  firstFound(lookUpColumn(columns, parts));

export function unresolvedColumn(
  parts: QualifiedName,
  columns: readonly Pick<ScopeColumn, 'name' | 'qualifier'>[],
): SqlError {
  const candidates = columns.map(({ name, qualifier }) =>
    parts.length > 1 ? [...qualifier.slice(-1), name].join('.') : name,
  );
  const condition =
    candidates.length > 0 ? 'UNRESOLVED_COLUMN.WITH_SUGGESTION' : 'UNRESOLVED_COLUMN.WITHOUT_SUGGESTION';
  return new SqlError(condition, `There is no column ${quotedName(parts)}.${didYouMean(parts.join('.'), candidates)}`);
}

export type Item = Readonly<{ name: string; expr: Expr; qualifier: QualifiedName }>;

function starItems({ qualifier, span }: StarTerm, columns: readonly ScopeColumn[]): Item[] | undefined {
  const matching = columns.filter((candidate) =>
    qualifier.length === 0 ? !candidate.hidden : endsWith(candidate.qualifier, qualifier),
  );
  if (matching.length > 0 || qualifier.length === 0) {
    // The keys of a USING join come first, also those that it hides.
    const ordered = [...matching.filter(({ hidden }) => hidden), ...matching.filter(({ hidden }) => !hidden)];
    return ordered.map((found) => ({ name: found.name, expr: found.column, qualifier: found.qualifier }));
  }
  const struct = findColumn(columns, qualifier);
  if (struct && struct.type.kind !== 'struct')
    throw new SqlError('_LEGACY_ERROR_TEMP_1050', `${quotedName(qualifier)} is not a struct.`, span);
  return struct && fieldItems(struct);
}

const fieldItems = (struct: Expr): Item[] =>
  (struct.type as StructType).fields.map(({ name }, i) => ({
    name,
    expr: call('$field', struct, literal(i, INT)),
    qualifier: [],
  }));

/** Drops the items that `paths` name, and rebuilds the structs whose fields they name. */
function withoutPaths(items: readonly Item[], paths: readonly QualifiedName[]): Item[] {
  const targets = paths.map((path) => {
    for (let length = path.length - 1; length >= 0; length--) {
      const found = items.filter(
        ({ name, qualifier }) => sameName(name, path[length]) && endsWith(qualifier, path.slice(0, length)),
      );
      if (found.length > 1)
        throw new SqlError('AMBIGUOUS_REFERENCE', `More than one column is called ${quotedName(path)}.`);
      if (found.length === 0) continue;
      const fields = path.slice(length + 1);
      fields.reduce(fieldOf, found[0].expr);
      return { item: found[0], fields };
    }
    throw unresolvedColumn(path, items);
  });
  return items.flatMap((item) => {
    const inside = targets.filter((target) => target.item === item).map(({ fields }) => fields);
    if (inside.length === 0) return item;
    if (inside.some((fields) => fields.length === 0)) {
      if (inside.length === 1) return [];
      throw new SqlError('EXCEPT_OVERLAPPING_COLUMNS', `\`${item.name}\` is left out more than once.`);
    }
    if (item.expr.type.kind !== 'struct')
      throw new SqlError('EXCEPT_NESTED_COLUMN_INVALID_TYPE', `\`${item.name}\` is not a struct.`);
    const kept = withoutPaths(fieldItems(item.expr), inside);
    return {
      ...item,
      expr: apply(
        'named_struct',
        kept.flatMap(({ name, expr }) => [literal(name, STRING), expr]),
      ),
    };
  });
}

/** `t.*` may also name a table of the query around a subquery. */
export function expandStar(star: StarTerm, columns: readonly ScopeColumn[], outer?: Correlation): Item[] {
  const items =
    starItems(star, columns) ??
    (outer && starItems(star, outer.columns)?.map((item) => ({ ...item, expr: asArgument(outer, item.expr) })));
  if (!items)
    throw new SqlError(
      'CANNOT_RESOLVE_STAR_EXPAND',
      `${quotedName(star.qualifier)} is neither a table nor a struct.`,
      star.span,
    );
  return star.except ? atSpan(star.span, () => withoutPaths(items, star.except!)) : items;
}
