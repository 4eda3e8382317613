// Functions that take a lambda.

import type { RowOrder } from '../../columnar/compare-rows.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { nullsOf } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { arrayType, BOOLEAN, type DataType, INT, mapType, sameType, typeSql } from '../../core/types.js';
import { comparatorOf, equalityKeyOf, type MapValue, type Value } from '../../core/values.js';
import { ANY, ANY_ARRAY, ANY_MAP } from '../coercion.js';
import {
  type BoundCall,
  defineScalar,
  type Evaluator,
  firstType,
  LAMBDA_VARIABLE,
  type LambdaValue,
} from '../definition.js';
import { exactly, ONLY_BOOLEAN } from '../parameters.js';
import {
  filtered,
  foldedLists,
  mapsZippedWith,
  quantified,
  sortedByLambda,
  transformed,
  withNewKeys,
  withNewValues,
  zippedWith,
} from './lambdas.js';
import { sortedLists } from './shapes.js';
import {
  type Elements,
  elementType,
  mapBuilder,
  mapOf,
  requireMapKey,
  requireOrderable,
  widerWithoutStrings,
} from './shared.js';

type Types = readonly (DataType | undefined)[];

function containerAt<K extends 'array' | 'map'>(types: Types, position: number, kind: K) {
  const type = types[position];
  if (type?.kind === kind) return type as Extract<DataType, { kind: K }>;
  throw new SqlError(
    'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
    `Argument ${position + 1} must be ${kind.toUpperCase()}, but is ${type ? typeSql(type) : 'a lambda'}.`,
  );
}

const elementAt = (types: Types, position: number) => containerAt(types, position, 'array').element;
const ofElement = (types: Types, position: number) => (position === 1 ? [elementAt(types, 0)] : undefined);
const ofElementAndIndex = (types: Types, position: number, count: number) =>
  position === 1 ? [elementAt(types, 0), ...(count === 2 ? [INT] : [])] : undefined;

function ofEntry(types: Types, position: number): DataType[] | undefined {
  const { key, value } = containerAt(types, 0, 'map');
  return position === 1 ? [key, value] : undefined;
}

/** A NULL among the first `count` arguments gives NULL. The others may be NULL, or are lambdas. */
const over = (count: number, bind: (call: BoundCall) => (...values: never[]) => Value) => ({
  nullable: (args: readonly { nullable: boolean }[]) => args.slice(0, count).some(({ nullable }) => nullable),
  bindLazy(call: BoundCall, args: readonly Evaluator[]): Evaluator {
    const apply = bind(call) as LambdaValue;
    return (row) => {
      const values = args.map((arg) => arg(row));
      return values[0] === null || values[count - 1] === null ? null : apply(...values);
    };
  },
});

export const transform = defineScalar({
  name: 'transform',
  doc: 'Applies a lambda to each element. A second parameter is the index, from 0.',
  lambdaParameters: ofElementAndIndex,
  params: [ANY_ARRAY, ANY],
  returns: ([, lambda]) => arrayType(lambda.type, lambda.nullable),
  ...over(1, () => (items: Elements, lambda: LambdaValue) => items.map((item, i) => lambda(item, i))),
  bindLazyVector: transformed,
  examples: { 'transform(array(5, 6), (x, i) -> x * 10 + i)': '[50, 61]' },
});

export const filter = defineScalar({
  name: 'filter',
  doc: 'The elements for which a lambda is true. A second parameter is the index, from 0.',
  lambdaParameters: ofElementAndIndex,
  params: [ANY_ARRAY, ONLY_BOOLEAN],
  returns: firstType,
  ...over(1, () => (items: Elements, lambda: LambdaValue) => items.filter((item, i) => lambda(item, i))),
  bindLazyVector: filtered,
  examples: { 'filter(array(5, 6), x -> x > 5)': '[6]' },
});

const quantifier = (name: string, decisive: boolean, doc: string) =>
  defineScalar({
    name,
    doc,
    lambdaParameters: ofElement,
    params: [ANY_ARRAY, ONLY_BOOLEAN],
    returns: BOOLEAN,
    ...over(1, () => (items: Elements, lambda: LambdaValue) => {
      let isUnknown = false;
      for (const item of items) {
        const outcome = lambda(item);
        if (outcome === decisive) return decisive;
        isUnknown ||= outcome === null;
      }
      return isUnknown ? null : !decisive;
    }),
    nullable: 'withArguments',
    bindLazyVector: (call) => quantified(decisive, call),
    examples: { [`${name}(array(5, 6), x -> x > 5)`]: String(decisive) },
  });

export const quantifiers = [
  quantifier('exists', true, 'Whether a lambda is true for any element.'),
  quantifier('forall', false, 'Whether a lambda is true for every element.'),
];

/** Equal apart from the names of fields. */
function sameShape(a: DataType, b: DataType): boolean {
  if (a.kind !== 'struct' || b.kind !== 'struct') return sameType(a, b);
  return a.fields.length === b.fields.length && a.fields.every(({ type }, i) => sameShape(type, b.fields[i].type));
}

export const aggregate = defineScalar({
  name: 'aggregate',
  aliases: ['reduce'],
  doc: 'Folds an array into a start value with a lambda of the state and an element. A last lambda may finish the state.',
  display: ([items, start, merge, finish = `lambdafunction(${LAMBDA_VARIABLE}, ${LAMBDA_VARIABLE})`], name) =>
    `${name}(${items}, ${start}, ${merge}, ${finish})`,
  lambdaParameters: (types, position) =>
    position < 2 || !types[1] ? undefined : position === 2 ? [types[1], elementAt(types, 0)] : [types[1]],
  params: [ANY_ARRAY, ANY, ANY, ANY],
  optional: 1,
  returns([, start, merge, finish = start]) {
    if (sameShape(start.type, merge.type)) return finish.type;
    throw new SqlError(
      'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
      `The lambda gives ${typeSql(merge.type)}, but the start value is ${typeSql(start.type)}. Cast one of them.`,
    );
  },
  ...over(1, () => (items: Elements, start: Value, merge: LambdaValue, finish?: LambdaValue) => {
    const state = items.reduce((sum, item) => merge(sum, item), start);
    return finish ? finish(state) : state;
  }),
  nullable: undefined,
  bindLazyVector: foldedLists,
  examples: { 'aggregate(array(5, 6), 1, (product, x) -> product * x)': '30' },
});

const ifText = (condition: string, result: number, otherwise: string) => `(IF(${condition}, ${result}, ${otherwise}))`;
const IS_NULL = `(${LAMBDA_VARIABLE} IS NULL)`;
const NATURAL_ORDER = ifText(
  `(${IS_NULL} AND ${IS_NULL})`,
  0,
  ifText(
    IS_NULL,
    1,
    ifText(
      IS_NULL,
      -1,
      ifText(
        `(${LAMBDA_VARIABLE} < ${LAMBDA_VARIABLE})`,
        -1,
        ifText(`(${LAMBDA_VARIABLE} > ${LAMBDA_VARIABLE})`, 1, '0'),
      ),
    ),
  ),
);

export const arraySort = defineScalar({
  name: 'array_sort',
  doc: 'Sorts an array with NULLs last, or by a lambda that compares two elements and gives a negative INT, 0 or a positive one.',
  display: ([items, order = `lambdafunction(${NATURAL_ORDER}, ${LAMBDA_VARIABLE}, ${LAMBDA_VARIABLE})`]) =>
    `array_sort(${items}, ${order})`,
  lambdaParameters: (types, position) => (position === 1 ? [elementAt(types, 0), elementAt(types, 0)] : undefined),
  overloads: [
    {
      params: [ANY_ARRAY],
      returns: ([array]) => requireOrderable(array.type, 'array_sort'),
      bindLazyVector({ args }) {
        function orderOf(elements: Vector): RowOrder {
          const compare = rowOrderOf(elements, elements, elementType(args));
          const nulls = nullsOf(elements);
          return nulls ? (a, b) => (nulls[a] || nulls[b] ? nulls[a] - nulls[b] : compare(a, b)) : compare;
        }
        return ([source], _, context) => sortedLists(source(), orderOf, context);
      },
      ...over(1, ({ args }) => {
        const compare = comparatorOf(elementType(args));
        return (items: Elements) =>
          items.toSorted((a, b) =>
            a === null || b === null ? Number(a === null) - Number(b === null) : compare(a, b),
          );
      }),
    },
    {
      params: [ANY_ARRAY, exactly(INT)],
      returns: firstType,
      bindLazyVector: () => sortedByLambda,
      ...over(
        1,
        () => (items: Elements, lambda: LambdaValue) =>
          items.toSorted((a, b) => {
            const order = lambda(a, b);
            if (order !== null) return order as number;
            throw new SqlError('COMPARATOR_RETURNS_NULL', 'The lambda of `array_sort` gave NULL.');
          }),
      ),
    },
  ],
  examples: { 'array_sort(array(6, NULL, 5))': '[5, 6, null]', 'array_sort(array(5, 6), (a, b) -> b - a)': '[6, 5]' },
});

export const zipWith = defineScalar({
  name: 'zip_with',
  doc: 'Applies a lambda to the elements that two arrays have at each position. The shorter one is filled with NULLs.',
  lambdaParameters: (types, position) => (position === 2 ? [elementAt(types, 0), elementAt(types, 1)] : undefined),
  params: [ANY_ARRAY, ANY_ARRAY, ANY],
  returns: ([, , lambda]) => arrayType(lambda.type, lambda.nullable),
  ...over(
    2,
    () => (left: Elements, right: Elements, lambda: LambdaValue) =>
      (left.length > right.length ? left : right).map((_, i) => lambda(left[i] ?? null, right[i] ?? null)),
  ),
  bindLazyVector: zippedWith,
  examples: { 'zip_with(array(5, 6), array(1), (a, b) -> a + b)': '[6, null]' },
});

export const mapFilter = defineScalar({
  name: 'map_filter',
  doc: 'The entries for whose key and value a lambda is true.',
  lambdaParameters: ofEntry,
  params: [ANY_MAP, ONLY_BOOLEAN],
  returns: firstType,
  ...over(1, () => (map: MapValue, lambda: LambdaValue) => map.filter(([key, value]) => lambda(key, value))),
  bindLazyVector: filtered,
  examples: { "map_filter(map('a', 1, 'b', 2), (k, n) -> n > 1)": '{b -> 2}' },
});

export const transformKeys = defineScalar({
  name: 'transform_keys',
  doc: 'Replaces each key by what a lambda gives for the key and its value.',
  lambdaParameters: ofEntry,
  params: [ANY_MAP, ANY],
  returns: ([map, lambda]) => ({ ...mapOf(map), key: requireMapKey(lambda.type) }),
  ...over(1, (call) => {
    const build = mapBuilder(call);
    return (map: MapValue, lambda: LambdaValue) => build(map.map(([key, value]) => [lambda(key, value), value]));
  }),
  bindLazyVector: withNewKeys,
  examples: { "transform_keys(map('a', 1), (k, n) -> upper(k))": '{A -> 1}' },
});

export const transformValues = defineScalar({
  name: 'transform_values',
  doc: 'Replaces each value by what a lambda gives for its key and the value.',
  lambdaParameters: ofEntry,
  params: [ANY_MAP, ANY],
  returns: ([map, lambda]) => mapType(mapOf(map).key, lambda.type, lambda.nullable),
  ...over(1, () => (map: MapValue, lambda: LambdaValue) => map.map(([key, value]) => [key, lambda(key, value)])),
  bindLazyVector: withNewValues,
  examples: { "transform_values(map('a', 1), (k, n) -> n + 1)": '{a -> 2}' },
});

function zippedTypes(types: Types): DataType[] {
  const left = containerAt(types, 0, 'map');
  const right = containerAt(types, 1, 'map');
  const key = widerWithoutStrings(left.key, right.key);
  if (key) return [key, left.value, right.value];
  throw new SqlError('DATATYPE_MISMATCH.MAP_ZIP_WITH_DIFF_TYPES', 'The keys of the two maps have no common type.');
}

export const mapZipWith = defineScalar({
  name: 'map_zip_with',
  doc: 'Merges two maps with a lambda of a key and its two values, of which one may be NULL.',
  lambdaParameters: (types, position) => (position === 2 ? zippedTypes(types) : undefined),
  params: [ANY_MAP, ANY_MAP, ANY],
  coerce([left, right, lambda]) {
    const [key] = zippedTypes([left.type, right.type]);
    return [{ ...mapOf(left), key }, { ...mapOf(right), key }, lambda.type];
  },
  returns: ([map, , lambda]) => mapType(mapOf(map).key, lambda.type, lambda.nullable),
  ...over(2, ({ args }) => {
    const keyOf = equalityKeyOf(mapOf(args[0]).key);
    return (left: MapValue, right: MapValue, lambda: LambdaValue) => {
      const merged = new Map(left.map(([key, value]) => [keyOf(key), [key, value, null]]));
      for (const [key, value] of right) merged.set(keyOf(key), [key, merged.get(keyOf(key))?.[1] ?? null, value]);
      return [...merged.values()].map((values) => [values[0], lambda(...values)]);
    };
  }),
  bindLazyVector: mapsZippedWith,
  examples: { "map_zip_with(map('a', 1), map('a', 2, 'b', 3), (k, x, y) -> x + y)": '{a -> 3, b -> null}' },
});
