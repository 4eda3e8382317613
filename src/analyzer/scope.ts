// Finding columns and their fields by name.
import { SqlError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import { type Field, INT, quoteIdentifier, STRING, typeSql } from '../core/types.js';
import { call } from '../logical/build.js';
import { type Expr, literal } from '../logical/expression.js';
import type { QualifiedName, StarTerm } from '../logical/syntax.js';
import { type ScopeColumn, sameName } from './context.js';

export const quotedName = (parts: QualifiedName) => parts.map(quoteIdentifier).join('.');

const endsWith = (qualifier: QualifiedName, parts: QualifiedName) =>
  parts.length <= qualifier.length &&
  parts.every((part, i) => sameName(part, qualifier[qualifier.length - parts.length + i]));

function fieldIndex(fields: readonly Field[], name: string): Expr {
  const indexes = fields.flatMap((candidate, i) => (sameName(candidate.name, name) ? [i] : []));
  if (indexes.length > 1)
    throw new SqlError('AMBIGUOUS_REFERENCE_TO_FIELDS', `The struct has more than one field \`${name}\`.`);
  if (indexes.length === 0)
    throw new SqlError(
      'FIELD_NOT_FOUND',
      `The struct has no field \`${name}\`.${didYouMean(
        name,
        fields.map((candidate) => candidate.name),
      )}`,
    );
  return literal(indexes[0], INT);
}

export function fieldOf(value: Expr, name: string): Expr {
  const { type } = value;
  if (type.kind === 'struct') return call('$field', value, fieldIndex(type.fields, name));
  if (type.kind === 'array' && type.element.kind === 'struct')
    return call('$fields', value, fieldIndex(type.element.fields, name));
  if (type.kind === 'map') return call('$item', value, literal(name, STRING));
  throw new SqlError(
    'INVALID_EXTRACT_BASE_FIELD_TYPE',
    `\`${name}\` cannot be taken from a value of type ${typeSql(type)}.`,
  );
}

/** The longest qualifier wins; what follows the column's name are fields. */
export function findColumn(columns: readonly ScopeColumn[], parts: QualifiedName): Expr | undefined {
  for (let length = parts.length - 1; length >= 0; length--) {
    const qualifier = parts.slice(0, length);
    const found = columns.filter(
      (candidate) =>
        sameName(candidate.name, parts[length]) &&
        (length > 0 || !candidate.hidden) &&
        endsWith(candidate.qualifier, qualifier),
    );
    const preferred = found.some(({ hidden }) => !hidden) ? found.filter(({ hidden }) => !hidden) : found;
    if (preferred.some(({ column }) => column.id !== preferred[0].column.id)) {
      const choices = preferred.map((candidate) => quotedName([...candidate.qualifier, candidate.name]));
      throw new SqlError('AMBIGUOUS_REFERENCE', `${quotedName(parts)} could be ${choices.join(' or ')}.`);
    }
    if (preferred.length > 0) return parts.slice(length + 1).reduce<Expr>(fieldOf, preferred[0].column);
  }
  return undefined;
}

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

export function expandStar({ qualifier, span }: StarTerm, columns: readonly ScopeColumn[]): Item[] {
  const matching = columns.filter((candidate) =>
    qualifier.length === 0 ? !candidate.hidden : endsWith(candidate.qualifier, qualifier),
  );
  if (matching.length > 0 || qualifier.length === 0)
    return matching.map((found) => ({ name: found.name, expr: found.column, qualifier: found.qualifier }));
  const struct = findColumn(columns, qualifier);
  if (struct?.type.kind !== 'struct')
    throw new SqlError('CANNOT_RESOLVE_STAR_EXPAND', `${quotedName(qualifier)} is neither a table nor a struct.`, span);
  return struct.type.fields.map(({ name }, i) => ({
    name,
    expr: call('$field', struct, literal(i, INT)),
    qualifier: [],
  }));
}
