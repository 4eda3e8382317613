// Making arrays and maps.

import { listsOf, rangesOf } from '../../columnar/lists.js';
import { nullsOfAny } from '../../columnar/null-flags.js';
import { listVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { BYTES_PER_ELEMENT } from '../../core/heap-guard.js';
import type { MapType } from '../../core/types.js';
import { arrayType, mapType, type StructType, VOID } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY, commonType, toCommonType, typeClass } from '../coercion.js';
import { type Argument, defineScalar } from '../definition.js';
import { ARRAY_OR_NULL, ONLY_INT } from '../parameters.js';
import { listsWithNulls } from './searches.js';
import { checkedMaps, entryLists } from './sets.js';
import { evenOffsets, inTurns, repeatedElements } from './shapes.js';
import { arrayOf, checkedLength, type Elements, elementOf, mapBuilder, requireMapKey } from './shared.js';

const typeOfAll = (args: readonly Argument[]) => commonType(args.map(({ type }) => type));
const anyNullable = (args: readonly Argument[]) => args.some(({ nullable }) => nullable);
const keysIn = <T>(items: readonly T[]) => items.filter((_, i) => i % 2 === 0);
const valuesIn = <T>(items: readonly T[]) => items.filter((_, i) => i % 2 === 1);

export const array = defineScalar({
  name: 'array',
  doc: 'An array of the arguments.',
  params: [],
  rest: ANY,
  coerce: toCommonType,
  returns: (args) => arrayType(typeOfAll(args) ?? VOID, anyNullable(args)),
  nullable: 'never',
  neverFails: true,
  seesNulls: true,
  scalar: (...values: Value[]) => values,
  bindVector:
    ({ type }) =>
    (args, rowCount, context) =>
      listVector(evenOffsets(rowCount, args.length), inTurns(args, rowCount, elementOf(type), context)),
  examples: { 'array(4, NULL, 6)': '[4, null, 6]' },
});

export const map = defineScalar({
  name: 'map',
  doc: 'A map from alternating keys and values. Keys must differ and cannot be NULL.',
  params: [],
  rest: ANY,
  coerce(args) {
    if (args.length % 2 === 1)
      throw new SqlError('WRONG_NUM_ARGS.WITHOUT_SUGGESTION', '`map` takes pairs of a key and a value.');
    const key = typeOfAll(keysIn(args));
    const value = typeOfAll(valuesIn(args));
    if (!key) throw new SqlError('DATATYPE_MISMATCH.CREATE_MAP_KEY_DIFF_TYPES', 'The keys have no common type.');
    if (!value) throw new SqlError('DATATYPE_MISMATCH.CREATE_MAP_VALUE_DIFF_TYPES', 'The values have no common type.');
    return args.map((_, i) => (i % 2 === 0 ? key : value));
  },
  returns: (args) =>
    mapType(requireMapKey(typeOfAll(keysIn(args))!), typeOfAll(valuesIn(args))!, anyNullable(valuesIn(args))),
  nullable: 'never',
  seesNulls: true,
  bind(call) {
    const build = mapBuilder(call);
    return (...values: Value[]) => build(keysIn(values).map((key, i) => [key, values[i * 2 + 1]]));
  },
  bindVector:
    ({ type }) =>
    (args, rowCount, context) => {
      const { key, value } = type as MapType;
      const keys = inTurns(keysIn(args), rowCount, key, context);
      const values = inTurns(valuesIn(args), rowCount, value, context);
      const offsets = evenOffsets(rowCount, args.length / 2);
      return checkedMaps(entryLists({ offsets, nulls: null }, keys, values), type as MapType, context);
    },
  examples: { "map('oak', 3, 'elm', 5)": '{oak -> 3, elm -> 5}' },
});

export const arrayRepeat = defineScalar({
  name: 'array_repeat',
  doc: 'An array that holds a value the given number of times.',
  params: [ANY, ONLY_INT],
  returns: ([value]) => arrayType(value.type, value.nullable),
  nullable: ([, count]) => count.nullable,
  seesNulls: true,
  scalar: (value: Value, count: number | null) =>
    count === null ? null : new Array(checkedLength(Math.max(count, 0), 'array_repeat')).fill(value),
  resultBytes: (_call, _: Value, count: number | null) => checkedLength(count ?? 0, 'array_repeat') * BYTES_PER_ELEMENT,
  bindVector: () => repeatedElements,
  examples: { "array_repeat('z', 3)": '[z, z, z]' },
});

export const mapFromArrays = defineScalar({
  name: 'map_from_arrays',
  doc: 'A map from an array of keys and an array of values.',
  params: [ARRAY_OR_NULL, ARRAY_OR_NULL],
  returns: ([keys, values]) =>
    mapType(requireMapKey(arrayOf(keys).element), arrayOf(values).element, arrayOf(values).containsNull),
  nullable: 'withArguments',
  bind(call) {
    const build = mapBuilder(call);
    return (keys: Elements, values: Elements) => {
      if (keys.length === values.length) return build(keys.map((key, i) => [key, values[i]]));
      throw new SqlError('_LEGACY_ERROR_TEMP_2128', `There are ${keys.length} keys but ${values.length} values.`);
    };
  },
  bindVector:
    ({ type }) =>
    (args, _, context) => {
      const nulls = nullsOfAny(args);
      const [keys, values] = args.map((vector) => listsOf(rangesOf(vector, nulls), context));
      if (keys.offsets.some((offset, row) => offset !== values.offsets[row])) return undefined;
      return checkedMaps(entryLists(keys, keys.elements, values.elements), type as MapType, context);
    },
  examples: { "map_from_arrays(array(7, 8), array('p', 'q'))": '{7 -> p, 8 -> q}' },
});

const ENTRIES = typeClass(
  'an ARRAY of structs with two fields',
  (type) => type.kind === 'array' && type.element.kind === 'struct' && type.element.fields.length === 2,
);

export const mapFromEntries = defineScalar({
  name: 'map_from_entries',
  doc: 'A map from an array of structs of a key and a value.',
  params: [ENTRIES],
  returns([entries]) {
    const [key, value] = (arrayOf(entries).element as StructType).fields;
    return mapType(requireMapKey(key.type), value.type, value.nullable);
  },
  nullable: ([entries]) => entries.nullable || arrayOf(entries).containsNull,
  bind(call) {
    const build = mapBuilder(call);
    return (entries: Elements) => (entries.includes(null) ? null : build(entries as Elements[]));
  },
  bindVector:
    ({ type }) =>
    ([lists], _, context) =>
      checkedMaps(listsOf(rangesOf(lists, listsWithNulls(rangesOf(lists))), context), type as MapType, context),
  examples: { "map_from_entries(array(struct(7, 'p')))": '{7 -> p}' },
});
