// From parsed JSON to values of a type, for `from_json` and for JSON files. They differ only in their rules.
import { type Json, JsonObject } from '../../core/json-reader.js';
import type { DataType, Field, StructType } from '../../core/types.js';
import type { Value } from '../../core/values.js';

/** Gives undefined for JSON that does not fit the type. */
export type JsonConverter = (json: Json) => Value | undefined;

export type JsonRules = Readonly<{
  /** For a type that is not nested. The converter is never given null. */
  scalarConverter(type: DataType): JsonConverter;
  /**
   * Spark's rules are strict: names match in case, an array or map does not fit if one element does not, and a map keeps
   * repeated keys. The lenient ones make only that element NULL, and keep the last of equal keys.
   */
  isLenient: boolean;
  /** Hears of a part of a value that does not fit its type, and so becomes NULL. */
  onMismatch(json: Json, type: DataType): void;
  /** Hears how many NULLs the fields that are absent from an object take, which its length does not show. */
  onAbsent?(valueCount: number): void;
}>;

/** How many values a column of this type holds for a NULL: a struct has one for each field. */
export const valuesInNull = (type: DataType): number =>
  type.kind === 'struct' ? type.fields.reduce((sum, child) => sum + valuesInNull(child.type), 1) : 1;

/**
 * Calls `onMember` for each member of an object that belongs to a field. With `ignoresCase`, a name that differs in case
 * belongs to a field that no other member names exactly, unless two fields differ only in case.
 */
export function memberMatcher(fields: readonly Field[], ignoresCase: boolean) {
  const positions = new Map(fields.map(({ name }, position) => [name, position]));
  const foldedPositions = new Map<string, number | undefined>();
  for (const [name, position] of ignoresCase ? positions : [])
    foldedPositions.set(name.toLowerCase(), foldedPositions.has(name.toLowerCase()) ? undefined : position);
  const lastSeenIn = new Float64Array(fields.length);
  let objectNumber = 0;
  return <T>(members: Iterable<readonly [string, T]>, onMember: (position: number, value: T) => void): void => {
    let inexact: Map<number, T> | undefined;
    objectNumber++;
    for (const [name, value] of members) {
      const position = positions.get(name);
      if (position !== undefined) {
        lastSeenIn[position] = objectNumber;
        onMember(position, value);
      } else if (ignoresCase) {
        const folded = foldedPositions.get(name.toLowerCase());
        if (folded !== undefined && !inexact?.has(folded)) inexact = (inexact ?? new Map()).set(folded, value);
      }
    }
    for (const [position, value] of inexact ?? []) if (lastSeenIn[position] !== objectNumber) onMember(position, value);
  };
}

function structConverter({ fields }: StructType, rules: JsonRules): JsonConverter {
  const converters = fields.map(({ type }) => jsonConverter(type, rules));
  const match = memberMatcher(fields, rules.isLenient);
  const nullSizes = fields.map(({ type }) => valuesInNull(type));
  const allNullSize = nullSizes.reduce((sum, size) => sum + size, 0);
  return (json) => {
    if (!(json instanceof JsonObject)) return undefined;
    const values: Value[] = fields.map(() => null);
    let absentCount = allNullSize;
    match(json.entries, (position, member) => {
      const value = converters[position](member);
      if (value === undefined) return rules.onMismatch(member, fields[position].type);
      if (values[position] === null) absentCount -= nullSizes[position];
      values[position] = value;
    });
    rules.onAbsent?.(absentCount);
    return values;
  };
}

/** For the elements of an array and the values of a map. */
export function elementConverter(type: DataType, rules: JsonRules): JsonConverter {
  const convert = jsonConverter(type, rules);
  if (!rules.isLenient) return convert;
  return (json) => {
    const value = convert(json);
    if (value !== undefined) return value;
    rules.onMismatch(json, type);
    return convert(null);
  };
}

function mapConverter(keyType: DataType, valueType: DataType, rules: JsonRules): JsonConverter {
  const convertKey = jsonConverter(keyType, rules);
  const convertValue = elementConverter(valueType, rules);
  return (json) => {
    if (!(json instanceof JsonObject)) return undefined;
    const converted = json.entries.map(([name, value]) => [name, convertValue(value)] as const);
    const members = rules.isLenient ? [...new Map(converted)] : converted;
    const entries = members.map(([name, value]) => [convertKey(name) ?? undefined, value]);
    return entries.some((entry) => entry.includes(undefined)) ? undefined : (entries as Value);
  };
}

function presentConverter(type: DataType, rules: JsonRules): JsonConverter {
  if (type.kind === 'struct') return structConverter(type, rules);
  if (type.kind === 'map') return mapConverter(type.key, type.value, rules);
  if (type.kind !== 'array') return rules.scalarConverter(type);
  const convert = elementConverter(type.element, rules);
  return (json) => {
    const elements = Array.isArray(json) ? json.map(convert) : undefined;
    return elements?.includes(undefined) ? undefined : (elements as Value | undefined);
  };
}

export function jsonConverter(type: DataType, rules: JsonRules): JsonConverter {
  const convert = presentConverter(type, rules);
  const absentInNull = valuesInNull(type) - 1;
  return (json) => {
    if (json !== null) return convert(json);
    if (absentInNull > 0) rules.onAbsent?.(absentInNull);
    return null;
  };
}
