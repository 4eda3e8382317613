// Types and storage levels as they cross the wire, in both directions.

import { SqlError } from '../core/errors.js';
import { DAY_TIME_UNITS } from '../core/interval-text.js';
import { StorageLevel } from '../core/storage-level.js';
import * as types from '../core/types.js';
import { parseSchema } from '../parser/parse.js';
import { checkedDecimal } from '../parser/types.js';
import type { Level, Message, WireType } from './protocol.js';

const YEAR_MONTH_UNITS = ['year', 'month'] as const;

/** The protocol's name for a kind of type, or for a literal of it. */
export const wireKindOf = ({ kind }: types.DataType) => (kind === 'timestamp_ntz' ? 'timestampNtz' : kind);

function detailsOf(type: types.DataType): Message {
  switch (type.kind) {
    case 'decimal':
      return type;
    case 'yearMonthInterval':
      return { start: YEAR_MONTH_UNITS.indexOf(type.start), end: YEAR_MONTH_UNITS.indexOf(type.end) };
    case 'dayTimeInterval':
      return { start: DAY_TIME_UNITS.indexOf(type.start), end: DAY_TIME_UNITS.indexOf(type.end) };
    case 'array':
      return { element: wireTypeOf(type.element), containsNull: type.containsNull };
    case 'map':
      return { key: wireTypeOf(type.key), value: wireTypeOf(type.value), valueContainsNull: type.valueContainsNull };
    case 'struct':
      return {
        fields: type.fields.map(({ name, type: child, nullable, metadata }) => ({
          name,
          type: wireTypeOf(child),
          nullable,
          metadata,
        })),
      };
    default:
      return {};
  }
}

export const wireTypeOf = (type: types.DataType): Message => ({ [wireKindOf(type)]: detailsOf(type) });
export const wireSchemaOf = (fields: readonly types.Field[]) => wireTypeOf(types.structType(fields));

function unitsOf<U>(units: readonly U[], { start, end }: WireType['dayTimeInterval']) {
  return { start: units[start ?? 0], end: units[end ?? start ?? units.length - 1] };
}

/** `refuse` gives the error for a type that Hearth lacks. */
export function typeOfWire(wire: WireType, refuse: (typeName: string) => Error): types.DataType {
  const inner = (child: WireType) => typeOfWire(child, refuse);
  const { kind } = wire;
  switch (kind) {
    case 'char':
    case 'varchar':
      return types.STRING;
    case 'timestampNtz':
      return types.TIMESTAMP_NTZ;
    case 'decimal':
      return checkedDecimal(wire.decimal.precision ?? 10, wire.decimal.scale ?? 0);
    case 'yearMonthInterval':
      return { kind, ...unitsOf(YEAR_MONTH_UNITS, wire.yearMonthInterval) };
    case 'dayTimeInterval':
      return { kind, ...unitsOf(DAY_TIME_UNITS, wire.dayTimeInterval) };
    case 'array':
      return types.arrayType(inner(wire.array.element), wire.array.containsNull);
    case 'map':
      return types.mapType(inner(wire.map.key), inner(wire.map.value), wire.map.valueContainsNull);
    case 'struct':
      return types.structType(
        wire.struct.fields.map(({ name, type, nullable, metadata }) => ({
          name,
          type: inner(type),
          nullable,
          metadata,
        })),
      );
    case 'userDefined':
      return inner(wire.userDefined.stored);
    case 'unparsed':
      return parseSchema(wire.unparsed.text);
    case 'variant':
    case 'geometry':
    case 'geography':
    case 'time':
    case undefined:
      throw refuse(kind?.toUpperCase() ?? 'unknown');
    default:
      return { kind } as types.DataType;
  }
}

/** The columns of a result. Arrow's own schema does not tell the fields of an interval. */
export const fieldsOfWire = ({ struct }: WireType): types.Field[] =>
  struct.fields.map(({ name, type, nullable }) => {
    const refuse = (typeName: string) =>
      new SqlError(
        'UNSUPPORTED_DATATYPE',
        `Hearth cannot fetch the column \`${name}\`, whose type is ${typeName}. Cast it to another.`,
      );
    return types.field(name, typeOfWire(type, refuse), nullable);
  });

const LEVEL_TRAITS = ['useDisk', 'useMemory', 'useOffHeap', 'deserialized', 'replication'] as const;

/** A program may combine traits that no named level has. It gets the first level that keeps its rows in the same places. */
export function levelOfWire(wire: Level): StorageLevel {
  const having = (traits: readonly (keyof Level)[]) =>
    StorageLevel.all().find((level) => traits.every((trait) => level[trait] === wire[trait]));
  return having(LEVEL_TRAITS) ?? having(['useDisk', 'useMemory'])!;
}
