// Generators that make rows of their arguments.

import { repeated, vectorOf } from '../../columnar/values.js';
import { listVector, structVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { type Json, JsonObject } from '../../core/json-reader.js';
import {
  arrayType,
  childTypes,
  type DataType,
  field,
  STRING,
  sameType,
  structType,
  typeSql,
  VOID,
} from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { evenOffsets, inTurns, singletons } from '../collection/shapes.js';
import { elementOf } from '../collection/shared.js';
import { checkBetween, constantOrNull } from '../constants.js';
import { type Argument, defineMacro, defineScalar } from '../definition.js';
import { lookedUp, memberLookup } from '../formats/json-lookups.js';
import { LENIENT_JSON, parseJson, unquotedJson } from '../formats/json-text.js';

const UNPACKED = { isOuter: false, hasPosition: false, unpacks: true };
const MAX_STACKED_ROWS = 1_000_000;

const rowsType = (prefix: string, types: readonly DataType[]) =>
  arrayType(structType(types.map((type, i) => field(`${prefix}${i}`, type))), false);

function stackedType([count, ...values]: readonly Argument[]): DataType {
  if (count.type.kind !== 'int')
    throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE', 'The first argument of `stack` must be an INT.');
  const meaning = 'The number of rows of `stack`';
  const rowCount = checkBetween(Number(constantOrNull(count, meaning)), 1, MAX_STACKED_ROWS, meaning);
  const types = new Array<DataType>(Math.ceil(values.length / rowCount)).fill(VOID);
  for (const [i, value] of values.entries()) {
    const column = i % types.length;
    if (types[column].kind === 'void') types[column] = value.type;
    if (value.type.kind !== 'void' && !sameType(value.type, types[column]))
      throw new SqlError(
        'DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES',
        `Column ${column + 1} of \`stack\` mixes ${typeSql(types[column])} and ${typeSql(value.type)}.`,
      );
  }
  return rowsType('col', types);
}

export const stackedRows = defineScalar({
  name: '$stack',
  params: [ANY],
  rest: ANY,
  returns: stackedType,
  nullable: 'never',
  seesNulls: true,
  neverFails: true,
  scalar(rowCount: number, ...values: Value[]) {
    const width = Math.ceil(values.length / rowCount);
    return Array.from({ length: rowCount }, (_, row) =>
      Array.from({ length: width }, (_, i) => values[row * width + i] ?? null),
    );
  },
  bindVector:
    ({ args, type }) =>
    ([, ...values], rowCount, context) => {
      const height = args[0].constant as number;
      const types = childTypes(elementOf(type));
      if (height > values.length) return undefined;
      const fields = types.map((own, i) => {
        const cells = Array.from({ length: height }, (_, row) => row * types.length + i);
        const isGiven = (cell: number) => cell < values.length && args[cell + 1].type.kind !== 'void';
        const vectors = cells.map((cell) => (isGiven(cell) ? values[cell] : repeated(vectorOf([null], own), rowCount)));
        return inTurns(vectors, rowCount, own, context);
      });
      return listVector(evenOffsets(rowCount, height), structVector(rowCount * height, fields));
    },
});

export const stack = defineMacro({
  name: 'stack',
  doc: 'Lays the further arguments out in as many rows as the first says, and fills the rest with NULLs.',
  arity: [2, Number.POSITIVE_INFINITY],
  generates: UNPACKED,
  expand: (args, { apply }) => apply('$stack', args),
  examples: { "stack(1, 7, 'a')": '7\ta' },
});

/** The members of a JSON object. Of those with one name, the last that is not null counts. */
function membersOf(text: string): Map<string, Json> {
  const json = parseJson(text, LENIENT_JSON);
  return new Map(json instanceof JsonObject ? json.entries.filter(([, value]) => value !== null) : []);
}

export const jsonTupleRow = defineScalar({
  name: '$json_tuple',
  params: [STRING],
  rest: STRING,
  returns: ([, ...keys]) =>
    rowsType(
      'c',
      keys.map(() => STRING),
    ),
  nullable: 'never',
  seesNulls: true,
  neverFails: true,
  scalar(json: string | null, ...keys: string[]) {
    const members = membersOf(json ?? '');
    return [keys.map((key) => (members.has(key) ? unquotedJson(members.get(key)!) : null))];
  },
  bindVector({ args }) {
    const keys = args.slice(1).map(({ constant }) => constant);
    if (!keys.every((key) => typeof key === 'string')) return undefined;
    const lookups = keys.map(memberLookup);
    return ([texts], rowCount, context) => singletons(structVector(rowCount, lookedUp(texts, lookups, context)));
  },
});

export const jsonTuple = defineMacro({
  name: 'json_tuple',
  doc: 'One row with the named members of a JSON object, as strings.',
  arity: [2, Number.POSITIVE_INFINITY],
  generates: UNPACKED,
  expand(args, { apply, describe }) {
    if (args.some((arg) => describe(arg).type.kind !== 'string'))
      throw new SqlError('DATATYPE_MISMATCH.NON_STRING_TYPE', 'All arguments of `json_tuple` must be strings.');
    return apply('$json_tuple', args);
  },
  examples: { 'json_tuple(\'{"a": [1, 2], "b": "x"}\', \'b\', \'a\')': 'x\t[1,2]' },
});
