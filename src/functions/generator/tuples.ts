// Generators that make rows of their arguments.
import { SqlError } from '../../core/errors.js';
import { arrayType, type DataType, field, INT, STRING, sameType, structType, typeSql, VOID } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { type Argument, defineMacro, defineScalar } from '../definition.js';

const UNPACKED = { isOuter: false, hasPosition: false, unpacks: true };
const MAX_STACKED_ROWS = 1_000_000;

const rowsType = (prefix: string, types: readonly DataType[]) =>
  arrayType(structType(types.map((type, i) => field(`${prefix}${i}`, type))), false);

function stackedType([{ type, constant }, ...values]: readonly Argument[]): DataType {
  if (type.kind !== INT.kind)
    throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE', 'The first argument of `stack` must be an INT.');
  if (constant === undefined)
    throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', 'The first argument of `stack` must be a constant.');
  const rowCount = Number(constant);
  if (rowCount < 1 || rowCount > MAX_STACKED_ROWS)
    throw new SqlError('DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE', `\`stack\` makes 1 to ${MAX_STACKED_ROWS} rows.`);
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
});

export const stack = defineMacro({
  name: 'stack',
  doc: 'Lays the further arguments out in as many rows as the first says, and fills the rest with NULLs.',
  arity: [2, Number.POSITIVE_INFINITY],
  generates: UNPACKED,
  expand: (args, { apply }) => apply('$stack', args),
  examples: { "stack(1, 7, 'a')": '7\ta' },
});

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\]:,]|[^\s{}[\]:,"]+/g;

/** The members of a JSON object as text. They are cut from the source, since parsing would round long numbers. */
function membersOf(json: string): Map<string, string | null> {
  const members = new Map<string, string | null>();
  try {
    JSON.parse(json);
  } catch {
    return members;
  }
  const tokens = json.match(JSON_TOKEN)!;
  for (let at = 1; tokens[0] === '{' && at < tokens.length - 1; ) {
    let end = at + 2;
    for (let depth = 0; depth > 0 || end === at + 2; end++)
      depth += Number('{['.includes(tokens[end])) - Number('}]'.includes(tokens[end]));
    const text = tokens.slice(at + 2, end).join('');
    if (text !== 'null') members.set(JSON.parse(tokens[at]), text[0] === '"' ? JSON.parse(text) : text);
    at = end + 1;
  }
  return members;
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
    return [keys.map((key) => members.get(key) ?? null)];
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
