// Finding values in arrays and maps, and arrays as sets.

import { SqlError } from '../../core/errors.js';
import { arrayType, BIGINT, BOOLEAN, type DataType, mapType } from '../../core/types.js';
import { comparatorOf, equalityKeyOf, type MapValue, type Value } from '../../core/values.js';
import { ANY, ANY_ARRAY, ANY_MAP } from '../coercion.js';
import { type Argument, type BoundCall, defineScalar, firstType, TOTAL } from '../definition.js';
import { ARRAY_OR_NULL, POSITION } from '../parameters.js';
import { elementsAt, listsContain, listsWithout, mapsContain, positionsInLists, valuesAtKeys } from './searches.js';
import { distinctElements, elementsAgainst, listsOverlap } from './sets.js';
import {
  arrayOf,
  type Elements,
  elementType,
  mapOf,
  requireOrderable,
  tightestType,
  widerWithoutStrings,
  withElement,
  zeroIndex,
} from './shared.js';

function refuseUntypedNull(args: readonly Argument[], name: string): void {
  if (args.some(({ type }) => type.kind === 'void'))
    throw new SqlError('DATATYPE_MISMATCH.NULL_TYPE', `\`${name}\` takes no NULL without a type. Cast it.`);
}

function equalTo(type: DataType): (value: Value) => (item: Value) => boolean {
  const compare = comparatorOf(type);
  return (value) => (item) => item !== null && compare(item, value) === 0;
}

const search = (
  name: string,
  find: (items: Elements, matches: (item: Value) => boolean) => Value,
  meet = tightestType,
) => ({
  name,
  params: [ANY, ANY],
  coerce(args: readonly Argument[]) {
    if (name === 'array_contains') refuseUntypedNull(args, name);
    if (args[0].type.kind !== 'array')
      throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE', `Argument 1 of \`${name}\` must be ARRAY.`);
    return withElement(args[0], args[1], meet).map((type) => requireOrderable(type, name));
  },
  ...TOTAL,
  bind({ args }: BoundCall) {
    const matching = equalTo(args[1].type);
    return (items: Elements, value: Value) => find(items, matching(value));
  },
});

export const arrayContains = defineScalar({
  ...search(
    'array_contains',
    (items, matches) => items.some(matches) || (items.includes(null) ? null : false),
    widerWithoutStrings,
  ),
  doc: 'Whether an array holds a value. It is NULL if only a NULL element could be that value.',
  returns: BOOLEAN,
  nullable: ([array, value]) => array.nullable || value.nullable || arrayOf(array).containsNull,
  bindVector: ({ args }) => listsContain(args[1].type),
  examples: { 'array_contains(array(5, 6), 6)': 'true', 'array_contains(array(5, NULL), 6)': 'NULL' },
});

export const arrayPosition = defineScalar({
  ...search('array_position', (items, matches) => BigInt(items.findIndex(matches) + 1)),
  doc: 'The first position of a value in an array, counted from 1, or 0.',
  returns: BIGINT,
  bindVector: ({ args }) => positionsInLists(args[1].type),
  examples: { 'array_position(array(5, 6), 6)': '2' },
});

export const arrayRemove = defineScalar({
  ...search('array_remove', (items, matches) => items.filter((item) => !matches(item))),
  doc: 'An array without the elements that equal a value.',
  returns: firstType,
  bindVector: ({ args }) => listsWithout(args[1].type),
  examples: { 'array_remove(array(5, 6, 5), 5)': '[6]' },
});

function withKey([map, key]: readonly Argument[], meet = tightestType): DataType[] {
  const { key: own, value, valueContainsNull } = mapOf(map);
  const wider = meet(own, key.type);
  if (wider) return [mapType(wider, value, valueContainsNull), wider];
  throw new SqlError('DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES', 'The key does not fit the keys of the map.');
}

const entryFinder = ({ args }: BoundCall) => {
  const compare = comparatorOf(args[1].type);
  return (map: MapValue, key: Value) => map.find(([candidate]) => compare(candidate, key) === 0);
};

export const mapContainsKey = defineScalar({
  name: 'map_contains_key',
  doc: 'Whether a map has a key.',
  params: [ANY_MAP, ANY],
  coerce(args) {
    refuseUntypedNull(args, 'map_contains_key');
    return withKey(args, widerWithoutStrings);
  },
  returns: BOOLEAN,
  ...TOTAL,
  bind(call) {
    const find = entryFinder(call);
    return (map: MapValue, key: Value) => find(map, key) !== undefined;
  },
  bindVector: ({ args }) => mapsContain(args[1].type),
  examples: { "map_contains_key(map('k', NULL), 'k')": 'true' },
});

const elementAt = (name: string, doc: string, outside: (position: number, length: number) => null) =>
  defineScalar({
    name,
    doc,
    overloads: [
      {
        params: [ANY_ARRAY, POSITION],
        returns: elementType,
        bindVector: ({ type }) => elementsAt(type, { countsFromOne: true, failsOutside: name === 'element_at' }),
        scalar(items: Elements, position: number) {
          if (position === 0) throw zeroIndex();
          if (Math.abs(position) > items.length) return outside(position, items.length);
          return items.at(position > 0 ? position - 1 : position)!;
        },
      },
      {
        params: [ANY_MAP, ANY],
        coerce: withKey,
        returns: ([map]) => mapOf(map).value,
        neverFails: true,
        bindVector: ({ args, type }) => valuesAtKeys(args[1].type, type),
        bind(call) {
          const find = entryFinder(call);
          return (map: MapValue, key: Value) => find(map, key)?.[1] ?? null;
        },
      },
    ],
    examples: { [`${name}(array(5, 6), -1)`]: '6', [`${name}(map('k', 1), 'x')`]: 'NULL' },
  });

export const elementLookups = [
  elementAt(
    'element_at',
    'The element at a position, counted from 1 or back from -1, or the value of a map at a key.',
    (position, length) => {
      throw new SqlError(
        'INVALID_ARRAY_INDEX_IN_ELEMENT_AT',
        `Position ${position} is outside an array of ${length} elements. \`try_element_at\` gives NULL instead.`,
      );
    },
  ),
  elementAt('try_element_at', 'Like `element_at`, but NULL for a position outside the array.', () => null),
];

type KeyOf = (value: Value) => unknown;

/** Unlike `=`, Spark's set functions tell 0 from -0. */
function setKeyOf(type: DataType): KeyOf {
  const keyOf = equalityKeyOf(type);
  return (value) => (Object.is(value, -0) ? '-0' : keyOf(value));
}

function distinct(items: Elements, keyOf: KeyOf): Elements {
  const seen = new Set<unknown>();
  return items.filter((item) => seen.size < seen.add(keyOf(item)).size);
}

function membersOf(items: Elements, keyOf: KeyOf): (item: Value) => boolean {
  const keys = new Set(items.map(keyOf));
  return (item) => keys.has(keyOf(item));
}

export const arrayDistinct = defineScalar({
  name: 'array_distinct',
  doc: 'An array with only the first of equal elements.',
  params: [ARRAY_OR_NULL],
  returns: ([array]) => requireOrderable(array.type, 'array_distinct'),
  ...TOTAL,
  bind({ args }) {
    const keyOf = setKeyOf(elementType(args));
    return (items: Elements) => distinct(items, keyOf);
  },
  bindVector: ({ args }) => distinctElements(elementType(args)),
  examples: { 'array_distinct(array(6, 5, 6))': '[6, 5]' },
});

const onTwoSets = (name: string, combine: (left: Elements, right: Elements, keyOf: KeyOf) => Value) => ({
  name,
  params: [ANY, ANY],
  coerce(args: readonly Argument[]) {
    const element =
      args.every(({ type }) => type.kind === 'array') &&
      tightestType(arrayOf(args[0]).element, arrayOf(args[1]).element);
    if (element) return args.map((arg) => arrayType(requireOrderable(element, name), arrayOf(arg).containsNull));
    throw new SqlError(
      'DATATYPE_MISMATCH.BINARY_ARRAY_DIFF_TYPES',
      `\`${name}\` takes two arrays of one element type.`,
    );
  },
  ...TOTAL,
  bind({ args }: BoundCall) {
    const keyOf = setKeyOf(elementType(args));
    return (left: Elements, right: Elements) => combine(left, right, keyOf);
  },
});

const holdsNulls = (arg: Argument) => arrayOf(arg).containsNull;

export const arrayUnion = defineScalar({
  ...onTwoSets('array_union', (left, right, keyOf) => distinct([...left, ...right], keyOf)),
  doc: 'The distinct elements of either array.',
  returns: (args) => arrayType(elementType(args), args.some(holdsNulls)),
  bindVector: ({ args }) => distinctElements(elementType(args)),
  examples: { 'array_union(array(5, 6), array(6, 7))': '[5, 6, 7]' },
});

export const arrayIntersect = defineScalar({
  ...onTwoSets('array_intersect', (left, right, keyOf) => distinct(left.filter(membersOf(right, keyOf)), keyOf)),
  doc: 'The distinct elements that both arrays hold.',
  returns: (args) => arrayType(elementType(args), args.every(holdsNulls)),
  bindVector: ({ args }) => elementsAgainst(elementType(args), true),
  examples: { 'array_intersect(array(5, 6), array(6, 7))': '[6]' },
});

export const arrayExcept = defineScalar({
  ...onTwoSets('array_except', (left, right, keyOf) => {
    const isExcluded = membersOf(right, keyOf);
    return distinct(left, keyOf).filter((item) => !isExcluded(item));
  }),
  doc: 'The distinct elements of the first array that the second lacks.',
  returns: firstType,
  bindVector: ({ args }) => elementsAgainst(elementType(args), false),
  examples: { 'array_except(array(5, 6), array(6, 7))': '[5]' },
});

export const arraysOverlap = defineScalar({
  ...onTwoSets('arrays_overlap', (left, right, keyOf) => {
    const isShared = membersOf(right, keyOf);
    if (left.some((item) => item !== null && isShared(item))) return true;
    return left.length > 0 && right.length > 0 && (left.includes(null) || right.includes(null)) ? null : false;
  }),
  doc: 'Whether two arrays share an element. It is NULL if only a NULL element could be shared.',
  returns: BOOLEAN,
  nullable: (args) => args.some((arg) => arg.nullable || holdsNulls(arg)),
  bindVector: ({ args }) => listsOverlap(elementType(args)),
  examples: { 'arrays_overlap(array(5, 6), array(6, 7))': 'true' },
});
