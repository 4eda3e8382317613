// Data types and column definitions.
import { type Span, SqlError } from '../core/errors.js';
import * as types from '../core/types.js';
import {
  accept,
  at,
  build,
  choose,
  expect,
  gate,
  list,
  mark,
  maybe,
  on,
  otherwise,
  parenthesized,
  rule,
  when,
} from './grammar.js';
import { identifier, NAME, stringValue } from './names.js';

const { BIGINT, INT, FLOAT, SMALLINT, TINYINT, STRING, TIMESTAMP } = types;

export const SIMPLE_TYPES: ReadonlyMap<string, types.DataType> = new Map(
  Object.entries({
    boolean: types.BOOLEAN,
    tinyint: TINYINT,
    byte: TINYINT,
    smallint: SMALLINT,
    short: SMALLINT,
    int: INT,
    integer: INT,
    bigint: BIGINT,
    long: BIGINT,
    float: FLOAT,
    real: FLOAT,
    double: types.DOUBLE,
    string: STRING,
    binary: types.BINARY,
    date: types.DATE,
    timestamp: TIMESTAMP,
    timestamp_ltz: TIMESTAMP,
    timestamp_ntz: types.TIMESTAMP_NTZ,
    void: types.VOID,
  }),
);

export function checkedDecimal(precision: number, scale: number, span: Span): types.DataType {
  if (precision <= types.MAX_PRECISION && scale <= precision) return types.decimalType(precision, scale);
  throw new SqlError(
    'DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION',
    'A decimal has at most 38 digits, and no more after the point than in all.',
    span,
  );
}

function namedType(name: string, sizes: readonly number[], span: Span): types.DataType {
  if (/^(decimal|dec|numeric)$/.test(name) && sizes.length <= 2)
    return checkedDecimal(sizes[0] ?? 10, sizes[1] ?? 0, span);
  if (/^(char|character|varchar)$/.test(name) && sizes.length === 1) return STRING;
  const type = sizes.length === 0 ? SIMPLE_TYPES.get(name) : undefined;
  if (!type) throw new SqlError('UNSUPPORTED_DATATYPE', `The data type ${name.toUpperCase()} is not supported.`, span);
  return type;
}

export const columnDefinition = rule('columnDefinition', (): types.Field => {
  const name = identifier();
  accept(':');
  const type = dataType();
  const nullable = !accept('NOT NULL');
  when('COMMENT', () => stringValue());
  return { name, type, nullable };
});

export const dataType = rule('dataType', (): types.DataType => {
  const span = mark();
  const inAngles = (body: () => types.DataType) => () => {
    const type = body();
    expect('>');
    return type;
  };
  return choose<types.DataType>(
    on(
      'ARRAY <',
      inAngles(() => types.arrayType(dataType())),
    ),
    on(
      'MAP <',
      inAngles(() => {
        const key = dataType();
        expect(',');
        return types.mapType(key, dataType());
      }),
    ),
    on('STRUCT <>', () => types.structType([])),
    on(
      'STRUCT <',
      inAngles(() =>
        types.structType(
          maybe(
            gate('field', () => at(NAME)),
            () => list(columnDefinition),
          ) ?? [],
        ),
      ),
    ),
    otherwise(() => {
      const name = identifier();
      const sizes = maybe('(', () => parenthesized(() => list(() => Number(expect('<number>').image)))) ?? [];
      return build(() => namedType(name.toLowerCase(), sizes, span()));
    }),
  );
});

export const columnDefinitions = rule('columnDefinitions', () => list(columnDefinition));
