// What the length limits of CHAR and VARCHAR columns do to values.
import { limitOf } from '../../core/declared-types.js';
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, childTypes, type DataType, isNested, STRING } from '../../core/types.js';
import type { MapValue, Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { defineScalar, firstType } from '../definition.js';

/** Pads CHAR values. When writing, it also cuts surplus spaces and refuses any other surplus. */
export function fitLength(value: Value, type: DataType, isWrite: boolean): Value {
  if (value === null) return null;
  if (isNested(type)) {
    const types = childTypes(type);
    const fitChild = (child: Value, i: number) => fitLength(child, types[type.kind === 'array' ? 0 : i], isWrite);
    return type.kind === 'map'
      ? (value as MapValue).map(([key, item]) => [fitChild(key, 0), fitChild(item, 1)])
      : (value as Value[]).map(fitChild);
  }
  const limit = limitOf(type);
  if (!limit) return value;
  const characters = [...(value as string)];
  if (characters.length <= limit.length)
    return limit.name === 'char' ? value + ' '.repeat(limit.length - characters.length) : value;
  if (!isWrite) return value;
  if (characters.slice(limit.length).every((character) => character === ' '))
    return characters.slice(0, limit.length).join('');
  throw new SqlError(
    'EXCEED_LIMIT_LENGTH',
    `A text of ${characters.length} characters does not fit ${limit.name.toUpperCase()}(${limit.length}).`,
  );
}

/** The declared type travels as JSON, since a plan's types and keys know no limits. */
export const fit = defineScalar({
  name: '$fit_length',
  params: [ANY, STRING, BOOLEAN],
  returns: firstType,
  nullable: 'withArguments',
  neverFails: ({ args }) => args[2].constant === false,
  bind({ args }) {
    const declared: DataType = JSON.parse(args[1].constant as string);
    return (value: Value, _: string, isWrite: boolean) => fitLength(value, declared, isWrite);
  },
});
