// Making structs, and reaching into nested values.

import { fieldOf } from '../../columnar/interleave.js';
import { structVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { type ArrayType, arrayType, INT, type MapType, STRING, type StructType, structType } from '../../core/types.js';
import { comparatorOf, type MapValue, type Value } from '../../core/values.js';
import { ANY, ANY_ARRAY, ANY_MAP, ANY_STRUCT, canPassAs, INTEGRAL } from '../coercion.js';
import { elementsAt, valuesAtKeys } from '../collection/searches.js';
import { fieldLists } from '../collection/shapes.js';
import { defineMacro, defineScalar } from '../definition.js';

export const namedStruct = defineScalar({
  name: 'named_struct',
  doc: 'A struct from alternating field names and values.',
  params: [],
  rest: ANY,
  nullable: 'never',
  neverFails: true,
  seesNulls: true,
  returns(args) {
    if (args.length % 2 === 1)
      throw new SqlError('WRONG_NUM_ARGS.WITHOUT_SUGGESTION', '`named_struct` takes pairs of a name and a value.');
    return structType(
      args
        .filter((_, i) => i % 2 === 1)
        .map(({ type, nullable }, i) => {
          const name = args[i * 2].constant;
          if (typeof name === 'string') return { name, type, nullable };
          throw new SqlError(
            'DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING',
            'The field names of `named_struct` must be constant strings.',
          );
        }),
    );
  },
  scalar: (...values: Value[]) => values.filter((_, i) => i % 2 === 1),
  bindVector: () => (args, rowCount) =>
    structVector(
      rowCount,
      args.filter((_, i) => i % 2 === 1),
    ),
  examples: { "named_struct('id', 7, 'tag', 'x').tag": 'x' },
});

export const struct = defineMacro({
  name: 'struct',
  doc: 'A struct of the arguments. Fields are named after their columns or aliases, or `col1`, `col2` and so on.',
  arity: [0, Number.POSITIVE_INFINITY],
  expand: (args, { apply, literal }, site) =>
    apply(
      'named_struct',
      args.flatMap((arg, i) => [literal(site?.argumentName(i) ?? `col${i + 1}`, STRING), arg]),
    ),
  examples: { "struct(7 AS id, 'x').col2": 'x' },
});

export const structField = defineScalar({
  name: '$field',
  params: [ANY_STRUCT, INT],
  neverFails: true,
  returns: ([struct, index]) => (struct.type as StructType).fields[index.constant as number].type,
  scalar: (struct: Value[], index: number) => struct[index],
  bindVector:
    ({ args, type }) =>
    ([structs]) =>
      fieldOf(structs, args[1].constant as number, type),
});

export const fieldOfElements = defineScalar({
  name: '$fields',
  params: [ANY_ARRAY, INT],
  neverFails: true,
  returns: ([array, index]) =>
    arrayType(((array.type as ArrayType).element as StructType).fields[index.constant as number].type),
  scalar: (structs: (Value[] | null)[], index: number) => structs.map((struct) => struct?.[index] ?? null),
  bindVector: ({ args, type }) => fieldLists(args[1].constant as number, (type as ArrayType).element),
});

export const subscript = defineScalar({
  name: '$item',
  display: ([container, key]) => `${container}[${key}]`,
  overloads: [
    {
      params: [ANY_ARRAY, INTEGRAL],
      returns: ([array]) => (array.type as ArrayType).element,
      bindVector: ({ type }) => elementsAt(type, { countsFromOne: false, failsOutside: true }),
      scalar(array: Value[], index: number | bigint) {
        if (index >= 0 && index < array.length) return array[Number(index)];
        throw new SqlError(
          'INVALID_ARRAY_INDEX',
          `Index ${index} is outside an array of ${array.length} elements. \`get\` gives NULL instead.`,
        );
      },
    },
    {
      params: [ANY_MAP, ANY],
      returns: ([map]) => (map.type as MapType).value,
      neverFails: true,
      coerce: ([map, key]) =>
        canPassAs(key.type, (map.type as MapType).key) ? [map.type, (map.type as MapType).key] : undefined,
      bindVector: ({ args, type }) => valuesAtKeys(args[1].type, type),
      bind({ args }) {
        const compare = comparatorOf(args[1].type);
        return (map: MapValue, key: Value) => map.find(([candidate]) => compare(candidate, key) === 0)?.[1] ?? null;
      },
    },
  ],
});
