// Reading and reshaping arrays.

import type { RowOrder } from '../../columnar/compare-rows.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { withNulls } from '../../columnar/interleave.js';
import { nullsOfAny } from '../../columnar/null-flags.js';
import type { Vector } from '../../columnar/vector.js';
import { listVector, structVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { BYTES_PER_ELEMENT } from '../../core/heap-guard.js';
import { type ArrayType, arrayType, BINARY, childTypes, field, INT, STRING, structType } from '../../core/types.js';
import { comparatorOf, nullsFirst, type Value } from '../../core/values.js';
import { writing } from '../code.js';
import { ANY, ANY_ARRAY, ANY_MAP, commonType, toCommonType, typeClass } from '../coercion.js';
import { defineMacro, defineScalar, firstType, TOTAL } from '../definition.js';
import { ARRAY_OR_NULL, ONLY_BINARY, ONLY_BOOLEAN, ONLY_STRING, POSITION } from '../parameters.js';
import { emitConcat, writeReversed } from '../string/writers.js';
import { elementsAt, extremeElements, listSizes } from './searches.js';
import {
  compactedLists,
  flattenedLists,
  joinedLists,
  joinedTexts,
  reversedLists,
  singletons,
  slicedLists,
  sortedLists,
  withFilledNulls,
  withInsertedElement,
  zippedLists,
} from './shapes.js';
import {
  arrayOf,
  checkedLength,
  type Elements,
  elementOf,
  elementType,
  extremeOf,
  requireOrderable,
  withElement,
  zeroIndex,
} from './shared.js';

const totalLength = (parts: readonly (Elements | string | null)[]) =>
  parts.reduce((sum, part) => sum + (part?.length ?? 0), 0);

export const size = defineScalar({
  name: 'size',
  aliases: ['cardinality'],
  doc: 'The number of elements in an array, or of entries in a map.',
  params: [[ARRAY_OR_NULL, ANY_MAP]],
  returns: INT,
  ...TOTAL,
  scalar: (items: Elements) => items.length,
  bindVector: () => listSizes,
  examples: { 'size(array(5, 6))': '2' },
});

export const arraySize = defineScalar({
  name: 'array_size',
  doc: 'The number of elements in an array.',
  params: [ARRAY_OR_NULL],
  returns: INT,
  ...TOTAL,
  scalar: (items: Elements) => items.length,
  bindVector: () => listSizes,
  examples: { 'array_size(array(5, NULL))': '2' },
});

export const get = defineScalar({
  name: 'get',
  doc: 'The element at an index that counts from 0, or NULL outside the array.',
  params: [ANY_ARRAY, INT],
  returns: elementType,
  neverFails: true,
  scalar: (items: Elements, index: number) => items[index] ?? null,
  bindVector: ({ type }) => elementsAt(type, { countsFromOne: false, failsOutside: false }),
  examples: { 'get(array(5, 6), 1)': '6', 'get(array(5, 6), 2)': 'NULL' },
});

export const concat = defineScalar({
  name: 'concat',
  doc: 'Joins strings, binary values or arrays end to end. Also written `a || b`.',
  overloads: [
    {
      params: [],
      rest: STRING,
      returns: STRING,
      ...TOTAL,
      scalar: (...texts: string[]) => texts.join(''),
      resultBytes: (_call, ...texts: string[]) => totalLength(texts) * 2,
      emit: emitConcat,
    },
    {
      params: [],
      rest: ONLY_BINARY,
      returns: BINARY,
      ...TOTAL,
      scalar: (...parts: Uint8Array[]) => Buffer.concat(parts),
      emit: emitConcat,
    },
    {
      params: [],
      rest: typeClass('ARRAY', ({ kind }) => kind === 'array' || kind === 'void'),
      coerce: (args) => (args.every(({ type }) => type.kind === 'array') ? toCommonType(args) : undefined),
      returns: (args) => commonType(args.map(({ type }) => type))!,
      ...TOTAL,
      scalar: (...arrays: Elements[]) => arrays.flat() as Value[],
      resultBytes: (_call, ...arrays: Elements[]) => totalLength(arrays) * BYTES_PER_ELEMENT,
      bindVector:
        ({ type }) =>
        (args, rowCount, context) =>
          joinedLists(args, rowCount, elementOf(type), context),
    },
  ],
  examples: { "concat('row ', 7)": 'row 7', "'a' || NULL": 'NULL', 'concat(array(1), array(2, 3))': '[1, 2, 3]' },
});

export const reverse = defineScalar({
  name: 'reverse',
  doc: 'A string or an array in reverse order.',
  params: [[STRING, ANY_ARRAY]],
  returns: firstType,
  ...TOTAL,
  scalar: (value: string | Elements) =>
    typeof value === 'string' ? [...value].reverse().join('') : value.toReversed(),
  resultBytes: (_call, value: string | Elements) => value.length * BYTES_PER_ELEMENT,
  emit: writing(writeReversed),
  bindVector: ({ type }) =>
    type.kind === 'array' ? ([lists], _, context) => reversedLists(lists, context) : undefined,
  examples: { "reverse('stove')": 'evots', 'reverse(array(1, 2))': '[2, 1]' },
});

export const slice = defineScalar({
  name: 'slice',
  doc: 'The given number of elements from a position, which counts from 1, or from the end if negative.',
  params: [ARRAY_OR_NULL, INT, INT],
  returns: firstType,
  nullable: 'withArguments',
  scalar(items: Elements, position: number, count: number) {
    if (position === 0) throw new SqlError('INVALID_PARAMETER_VALUE.START', 'The position of `slice` counts from 1.');
    if (count < 0) throw new SqlError('INVALID_PARAMETER_VALUE.LENGTH', 'The length of `slice` cannot be negative.');
    const start = position > 0 ? position - 1 : items.length + position;
    return start < 0 ? [] : items.slice(start, start + count);
  },
  bindVector: () => slicedLists,
  examples: { 'slice(array(5, 6, 7), 2, 5)': '[6, 7]' },
});

export const flatten = defineScalar({
  name: 'flatten',
  doc: 'Joins an array of arrays into one.',
  params: [typeClass('an ARRAY of arrays', (type) => type.kind === 'array' && type.element.kind === 'array')],
  returns: elementType,
  nullable: ([outer]) => outer.nullable || arrayOf(outer).containsNull,
  neverFails: true,
  scalar: (arrays: Elements) => (arrays.includes(null) ? null : (arrays as Value[][]).flat()),
  resultBytes: (_call, arrays: (Elements | null)[]) => totalLength(arrays) * BYTES_PER_ELEMENT,
  bindVector: () => flattenedLists,
  examples: { 'flatten(array(array(1), array(2, 3)))': '[1, 2, 3]' },
});

export const arrayCompact = defineScalar({
  name: 'array_compact',
  doc: 'An array without its NULL elements.',
  params: [ARRAY_OR_NULL],
  returns: (args) => arrayType(elementType(args), false),
  ...TOTAL,
  scalar: (items: Elements) => items.filter((item) => item !== null),
  bindVector: () => compactedLists,
  examples: { 'array_compact(array(5, NULL))': '[5]' },
});

export const arrayJoin = defineScalar({
  name: 'array_join',
  doc: 'Joins the elements with a separator. NULLs are skipped, or replaced by the third argument.',
  params: [arrayType(STRING), ONLY_STRING, ONLY_STRING],
  optional: 1,
  returns: STRING,
  ...TOTAL,
  scalar: (items: (string | null)[], separator: string, filler?: string) =>
    items.flatMap((item) => item ?? filler ?? []).join(separator),
  resultBytes: (_call, items: (string | null)[], separator: string, filler: string = '') =>
    (totalLength(items) + items.length * (separator.length + filler.length)) * 2,
  bindVector: () => (args, rowCount, context) => {
    const [vector, separators, fillers] = args;
    const lists = fillers ? withFilledNulls(vector, fillers, context) : vector;
    return withNulls(joinedTexts([separators, lists], rowCount, context), nullsOfAny(args), STRING);
  },
  examples: { "array_join(array('a', NULL, 'c'), '-', '?')": 'a-?-c' },
});

const adding = (name: string, doc: string, example: string, atEnd: boolean) =>
  defineScalar({
    name,
    doc,
    params: [ANY_ARRAY, ANY],
    coerce: ([array, value]) => withElement(array, value),
    returns: (args) => arrayType(elementType(args)),
    nullable: ([array]) => array.nullable,
    neverFails: true,
    seesNulls: true,
    scalar: (items: Elements | null, value: Value) => items && (atEnd ? [...items, value] : [value, ...items]),
    bindVector:
      ({ type }) =>
      ([lists, values], rowCount, context) =>
        joinedLists(
          atEnd ? [lists, singletons(values)] : [singletons(values), lists],
          rowCount,
          elementOf(type),
          context,
        ),
    examples: { [`${name}(array(5), 6)`]: example },
  });

export const additions = [
  adding('array_append', 'Adds an element at the end.', '[5, 6]', true),
  adding('array_prepend', 'Adds an element at the start.', '[6, 5]', false),
];

export const arrayInsert = defineScalar({
  name: 'array_insert',
  doc: 'Inserts an element so that it has the given position, counted from the end if negative. Gaps become NULL.',
  params: [ANY_ARRAY, POSITION, ANY],
  coerce: ([array, , value]) => withElement(array, value).toSpliced(1, 0, INT),
  returns: (args) => arrayType(elementType(args)),
  nullable: ([array, position]) => array.nullable || position.nullable,
  seesNulls: true,
  scalar(items: Elements | null, position: number | null, value: Value) {
    if (items === null || position === null) return null;
    if (position === 0) throw zeroIndex();
    const before = checkedLength(Math.abs(position), 'array_insert') - 1;
    const gap = new Array(Math.max(before - items.length, 0)).fill(null);
    if (position > 0) return [...items, ...gap].toSpliced(before, 0, value);
    return [...gap, ...items].toSpliced(gap.length + items.length - before, 0, value);
  },
  resultBytes: (_call, items: Elements | null, position: number | null) =>
    items ? checkedLength(Math.abs(position ?? 0), 'array_insert') * BYTES_PER_ELEMENT : 0,
  bindVector: ({ type }) => withInsertedElement(elementOf(type)),
  examples: { 'array_insert(array(5, 6), 4, 9)': '[5, 6, null, 9]', 'array_insert(array(5, 6), -2, 9)': '[5, 9, 6]' },
});

export const sortArray = defineScalar({
  name: 'sort_array',
  doc: 'Sorts an array with NULLs first, or in the opposite order if the second argument is false.',
  display: ([items, ascending = 'true']) => `sort_array(${items}, ${ascending})`,
  params: [ARRAY_OR_NULL, ONLY_BOOLEAN],
  optional: 1,
  returns: ([array]) => requireOrderable(array.type, 'sort_array'),
  ...TOTAL,
  bind({ args }) {
    const compare = nullsFirst(comparatorOf(elementType(args)));
    return (items: Elements, ascending: boolean = true) =>
      items.toSorted(ascending ? compare : (a, b) => compare(b, a));
  },
  bindVector({ args }) {
    const ascending = args.length === 1 || args[1].constant;
    if (typeof ascending !== 'boolean') return undefined;
    function orderOf(elements: Vector): RowOrder {
      const compare = rowOrderOf(elements, elements, elementType(args));
      return ascending ? compare : (a, b) => compare(b, a);
    }
    return ([lists], _, context) => sortedLists(lists, orderOf, context);
  },
  examples: { 'sort_array(array(6, NULL, 5))': '[null, 5, 6]', 'sort_array(array(5, 6), false)': '[6, 5]' },
});

const extreme = (name: string, sign: number, doc: string, example: string) =>
  defineScalar({
    name,
    doc,
    params: [ARRAY_OR_NULL],
    returns: (args) => requireOrderable(elementType(args), name),
    neverFails: true,
    bind({ type }) {
      const compare = comparatorOf(type);
      return (items: Elements) => extremeOf(items, compare, sign);
    },
    bindVector: ({ type }) => extremeElements(type, sign),
    examples: { [`${name}(array(5, NULL, 8))`]: example },
  });

export const extremes = [
  extreme('array_max', 1, 'The greatest element that is not NULL.', '8'),
  extreme('array_min', -1, 'The least element that is not NULL.', '5'),
];

export const namedZip = defineScalar({
  name: '$zip',
  params: [ANY],
  rest: ARRAY_OR_NULL,
  returns: ([names, ...arrays]) =>
    arrayType(
      structType(arrays.map(({ type }, i) => field((names.constant as string[])[i], (type as ArrayType).element))),
      false,
    ),
  ...TOTAL,
  scalar: (_: Value, ...arrays: Elements[]) =>
    Array.from({ length: Math.max(0, ...arrays.map(({ length }) => length)) }, (_, i) =>
      arrays.map((items) => items[i] ?? null),
    ),
  bindVector:
    ({ type }) =>
    ([, ...arrays], rowCount, context) => {
      const { offsets, nulls, columns } = zippedLists(arrays, childTypes(elementOf(type)), rowCount, context);
      return listVector(offsets, structVector(offsets[rowCount], columns), nulls);
    },
});

export const arraysZip = defineMacro({
  name: 'arrays_zip',
  doc: 'An array of structs, each with the elements that the arrays have at one position.',
  arity: [0, Number.POSITIVE_INFINITY],
  expand(args, { call, literal }, site) {
    const names = args.map((_, i) => site?.argumentName(i) ?? String(i));
    return call('$zip', literal(names, arrayType(STRING)), ...args);
  },
  examples: { "arrays_zip(array(1, 2), array('a'))": '[{1, a}, {2, null}]' },
});
