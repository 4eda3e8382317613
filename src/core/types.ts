// Spark's data types as plain data, so that they travel to workers and into the catalog unchanged.

export type IntegralKind = 'tinyint' | 'smallint' | 'int' | 'bigint';
type SimpleKind =
  | IntegralKind
  | 'void'
  | 'boolean'
  | 'float'
  | 'double'
  | 'string'
  | 'binary'
  | 'date'
  | 'timestamp'
  | 'timestamp_ntz'
  | 'calendarInterval';
export type YearMonthUnit = 'year' | 'month';
export type DayTimeUnit = 'day' | 'hour' | 'minute' | 'second';

export type DecimalType = Readonly<{ kind: 'decimal'; precision: number; scale: number }>;
export type YearMonthType = Readonly<{ kind: 'yearMonthInterval'; start: YearMonthUnit; end: YearMonthUnit }>;
export type DayTimeType = Readonly<{ kind: 'dayTimeInterval'; start: DayTimeUnit; end: DayTimeUnit }>;
export type ArrayType = Readonly<{ kind: 'array'; element: DataType; containsNull: boolean }>;
export type MapType = Readonly<{ kind: 'map'; key: DataType; value: DataType; valueContainsNull: boolean }>;
export type StructType = Readonly<{ kind: 'struct'; fields: readonly Field[] }>;
/** `metadata` is JSON that a Spark program has attached. It is only passed on, and no answer depends on it. */
export type Field = Readonly<{ name: string; type: DataType; nullable: boolean; metadata?: string }>;
export type DataType =
  Readonly<{ kind: SimpleKind }> | DecimalType | YearMonthType | DayTimeType | ArrayType | MapType | StructType;

export const VOID: DataType = { kind: 'void' };
export const BOOLEAN: DataType = { kind: 'boolean' };
export const TINYINT: DataType = { kind: 'tinyint' };
export const SMALLINT: DataType = { kind: 'smallint' };
export const INT: DataType = { kind: 'int' };
export const BIGINT: DataType = { kind: 'bigint' };
export const FLOAT: DataType = { kind: 'float' };
export const DOUBLE: DataType = { kind: 'double' };
export const STRING: DataType = { kind: 'string' };
export const BINARY: DataType = { kind: 'binary' };
export const DATE: DataType = { kind: 'date' };
export const TIMESTAMP: DataType = { kind: 'timestamp' };
export const TIMESTAMP_NTZ: DataType = { kind: 'timestamp_ntz' };
export const CALENDAR_INTERVAL: DataType = { kind: 'calendarInterval' };
export const YEAR_MONTH: YearMonthType = { kind: 'yearMonthInterval', start: 'year', end: 'month' };
export const DAY_TIME: DayTimeType = { kind: 'dayTimeInterval', start: 'day', end: 'second' };

export const MAX_PRECISION = 38;

export const decimalType = (precision: number, scale: number): DecimalType => ({ kind: 'decimal', precision, scale });
export const arrayType = (element: DataType, containsNull = true): ArrayType => ({
  kind: 'array',
  element,
  containsNull,
});
export const mapType = (key: DataType, value: DataType, valueContainsNull = true): MapType => ({
  kind: 'map',
  key,
  value,
  valueContainsNull,
});
export const structType = (fields: readonly Field[]): StructType => ({ kind: 'struct', fields });
export const field = (name: string, type: DataType, nullable = true): Field => ({ name, type, nullable });

export const INTEGRAL_BITS: Readonly<Record<IntegralKind, number>> = { tinyint: 8, smallint: 16, int: 32, bigint: 64 };

export const isIntegral = ({ kind }: DataType) =>
  kind === 'int' || kind === 'bigint' || kind === 'smallint' || kind === 'tinyint';
export const isFloating = ({ kind }: DataType) => kind === 'double' || kind === 'float';
export const isExactNumeric = (type: DataType) => isIntegral(type) || type.kind === 'decimal';
export const isNumeric = (type: DataType) => isExactNumeric(type) || isFloating(type);
export const isTimestamp = ({ kind }: DataType) => kind === 'timestamp' || kind === 'timestamp_ntz';
export const isDatetime = (type: DataType) => type.kind === 'date' || isTimestamp(type);
export const isAnsiInterval = ({ kind }: DataType) => kind === 'yearMonthInterval' || kind === 'dayTimeInterval';
export const isNested = ({ kind }: DataType) => kind === 'array' || kind === 'map' || kind === 'struct';
export const isText = ({ kind }: DataType) => kind === 'string' || kind === 'binary';

/** Whether single values of this type are JavaScript bigints. */
export const isBigValued = (type: DataType) =>
  type.kind === 'bigint' || type.kind === 'decimal' || type.kind === 'dayTimeInterval' || isTimestamp(type);

/** Whether values of this type are held in a numeric lane. */
export const isNumberLike = (type: DataType) => !isText(type) && !isNested(type) && type.kind !== 'calendarInterval';

export function childTypes(type: DataType): DataType[] {
  if (type.kind === 'array') return [type.element];
  if (type.kind === 'map') return [type.key, type.value];
  return type.kind === 'struct' ? type.fields.map((child) => child.type) : [];
}

export const containsType = (type: DataType, test: (type: DataType) => boolean): boolean =>
  test(type) || childTypes(type).some((child) => containsType(child, test));

export const holdsMaps = (type: DataType) => containsType(type, ({ kind }) => kind === 'map');
/** Whether its values are shown in the session's time zone. */
export const holdsInstants = (type: DataType) => containsType(type, ({ kind }) => kind === 'timestamp');

export const isOrderable = (type: DataType) =>
  !containsType(type, ({ kind }) => kind === 'map' || kind === 'calendarInterval');

/** Spark's `catalogString`: `decimal(10,2)`, `array<int>`. Nullability is not part of it. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'calendarInterval':
      return 'interval';
    case 'yearMonthInterval':
    case 'dayTimeInterval':
      return type.start === type.end ? `interval ${type.start}` : `interval ${type.start} to ${type.end}`;
    case 'array':
      return `array<${typeName(type.element)}>`;
    case 'map':
      return `map<${typeName(type.key)},${typeName(type.value)}>`;
    case 'struct':
      return `struct<${type.fields.map((child) => `${child.name}:${typeName(child.type)}`).join(',')}>`;
    default:
      return type.kind;
  }
}

export const quoteIdentifier = (name: string) => `\`${name.replaceAll('`', '``')}\``;
export const quoteIfNeeded = (name: string) => (/^[a-zA-Z_]\w*$/.test(name) ? name : quoteIdentifier(name));

/** The type as it is written in SQL and in messages: `ARRAY<INT>`. */
export function typeSql(type: DataType): string {
  switch (type.kind) {
    case 'array':
      return `ARRAY<${typeSql(type.element)}>`;
    case 'map':
      return `MAP<${typeSql(type.key)}, ${typeSql(type.value)}>`;
    case 'struct':
      return `STRUCT<${type.fields.map((child) => `${quoteIfNeeded(child.name)}: ${typeSql(child.type)}`).join(', ')}>`;
    default:
      return typeName(type).toUpperCase();
  }
}

/** Equality that ignores nullability. */
export const sameType = (a: DataType, b: DataType) => a === b || (a.kind === b.kind && typeSql(a) === typeSql(b));
