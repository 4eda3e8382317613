// CHAR(n) and VARCHAR(n) exist only in the definitions of tables. Everywhere else they are STRING.
import {
  childTypes,
  containsType,
  type DataType,
  type Field,
  quoteIfNeeded,
  STRING,
  typeName,
  typeSql,
} from './types.js';

export type LengthLimit = Readonly<{ name: 'char' | 'varchar'; length: number }>;

/** `declared` is `type` with its length limits, if it has any. `default` is SQL. */
export type TableColumn = Field & Readonly<{ declared?: DataType; comment?: string; default?: string }>;

export const limitedString = (limit: LengthLimit): DataType => Object.assign({ limit }, STRING);
export const limitOf = (type: DataType | undefined) => (type as { limit?: LengthLimit } | undefined)?.limit;
export const hasLimits = (type: DataType) => containsType(type, (part) => limitOf(part) !== undefined);
export const hasPadding = (type: DataType) => containsType(type, (part) => limitOf(part)?.name === 'char');

export function withoutLimits(type: DataType): DataType {
  if (!hasLimits(type)) return type;
  const children = childTypes(type).map(withoutLimits);
  if (type.kind === 'array') return { ...type, element: children[0] };
  if (type.kind === 'map') return { ...type, key: children[0], value: children[1] };
  return type.kind === 'struct'
    ? { ...type, fields: type.fields.map((child, i) => ({ ...child, type: children[i] })) }
    : STRING;
}

/** Like `typeName`, but with the lengths of CHAR and VARCHAR. */
export function declaredName(type: DataType): string {
  const limit = limitOf(type);
  if (limit) return `${limit.name}(${limit.length})`;
  if (!hasLimits(type)) return typeName(type);
  const children = childTypes(type).map(declaredName);
  return `${type.kind}<${type.kind === 'struct' ? type.fields.map(({ name }, i) => `${name}:${children[i]}`) : children}>`;
}

/** Like `typeSql`, but with the lengths of CHAR and VARCHAR. */
export function declaredSql(type: DataType): string {
  if (limitOf(type)) return declaredName(type).toUpperCase();
  if (!hasLimits(type)) return typeSql(type);
  const children = childTypes(type).map(declaredSql);
  const parts =
    type.kind === 'struct' ? type.fields.map(({ name }, i) => `${quoteIfNeeded(name)}: ${children[i]}`) : children;
  return `${type.kind.toUpperCase()}<${parts.join(', ')}>`;
}
