// Data types and column definitions.

import { limitedString, withoutLimits } from '../core/declared-types.js';
import { type Span, SqlError, unsupported } from '../core/errors.js';
import { adviceOnType } from '../core/habits.js';
import { internStrings } from '../core/interning.js';
import { DAY_TIME_UNITS } from '../core/interval-text.js';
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
  peek,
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
    interval: types.CALENDAR_INTERVAL,
  }),
);

export function checkedDecimal(precision: number, scale: number, span?: Span): types.DataType {
  if (precision <= types.MAX_PRECISION && scale >= 0 && scale <= precision) return types.decimalType(precision, scale);
  throw new SqlError(
    'DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION',
    'A decimal has at most 38 digits, and no more after the point than in all.',
    span,
  );
}

const INTERVAL_FIELD = 'YEAR|MONTH|DAY|HOUR|MINUTE|SECOND';
const INTERVAL_FIELDS: readonly (readonly string[])[] = [['year', 'month'], DAY_TIME_UNITS];

export function intervalType(
  start: string,
  end: string | undefined,
  span: Span,
): types.YearMonthType | types.DayTimeType {
  const fields = INTERVAL_FIELDS.find((family) => family.includes(start));
  if (!fields || (end !== undefined && fields.indexOf(end) <= fields.indexOf(start)))
    throw new SqlError(
      'INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION',
      `No interval runs from ${start} to ${end}.`,
      span,
    );
  const kind = fields === DAY_TIME_UNITS ? 'dayTimeInterval' : 'yearMonthInterval';
  return internStrings({ kind, start, end: end ?? start }) as types.YearMonthType | types.DayTimeType;
}

export const timeIsUnsupported = (span: Span) =>
  new SqlError('UNSUPPORTED_TIME_TYPE', 'The data type TIME is not supported. Use a timestamp or an interval.', span);

function namedType(name: string, sizes: readonly number[], span: Span): types.DataType {
  if (/^(decimal|dec|numeric)$/.test(name) && sizes.length <= 2)
    return checkedDecimal(sizes[0] ?? 10, sizes[1] ?? 0, span);
  if (/^(char|character|varchar)$/.test(name) && sizes.length === 1)
    return limitedString({ name: name === 'varchar' ? name : 'char', length: sizes[0] });
  if (/^(char|character|varchar)$/.test(name) && sizes.length === 0)
    throw new SqlError('DATATYPE_MISSING_SIZE', `${name.toUpperCase()} needs a length, as in VARCHAR(20).`, span);
  if (/^(array|map|struct)$/.test(name))
    throw new SqlError(
      'INCOMPLETE_TYPE_DEFINITION',
      `${name.toUpperCase()} needs the types of its contents in angle brackets.`,
      span,
    );
  if (name === 'time') throw timeIsUnsupported(span);
  const type = sizes.length === 0 ? SIMPLE_TYPES.get(name) : undefined;
  if (!type)
    throw new SqlError(
      'UNSUPPORTED_DATATYPE',
      `The data type ${name.toUpperCase()} is not supported.${adviceOnType(name) ?? ''}`,
      span,
    );
  return type;
}

const declaredField = rule('declaredField', (): types.Field => {
  const name = identifier();
  accept(':');
  const type = declaredType();
  const nullable = !accept('NOT NULL');
  when('COMMENT', () => stringValue());
  return { name, type, nullable };
});

/** Keeps the lengths of CHAR and VARCHAR. */
export const declaredType = rule('declaredType', (): types.DataType => {
  const span = mark();
  const inAngles = (body: () => types.DataType) => () => {
    const type = body();
    expect('>');
    return type;
  };
  return choose<types.DataType>(
    on(
      'ARRAY <',
      inAngles(() => types.arrayType(declaredType())),
    ),
    on(
      'MAP <',
      inAngles(() => {
        const key = declaredType();
        expect(',');
        return types.mapType(key, declaredType());
      }),
    ),
    [
      gate(
        'without zone',
        () => at('<word> <word> TIME ZONE') && /^timestamp without$/i.test(`${peek().image} ${peek(2).image}`),
      ),
      () => {
        expect('<word> <word> TIME ZONE');
        return types.TIMESTAMP_NTZ;
      },
    ],
    on('<word> COLLATE', () =>
      build(() => {
        throw unsupported('COLLATE', span());
      }),
    ),
    on('STRUCT <>', () => types.structType([])),
    on(
      'STRUCT <',
      inAngles(() =>
        types.structType(
          maybe(
            gate('field', () => at(NAME)),
            () => list(declaredField),
          ) ?? [],
        ),
      ),
    ),
    on(`INTERVAL ${INTERVAL_FIELD}`, ({ image }) => {
      const end = when(`TO ${INTERVAL_FIELD}`, (last) => last.image.toLowerCase());
      return build(() => intervalType(image.toLowerCase(), end, span()));
    }),
    otherwise(() => {
      const name = identifier();
      const sizes = maybe('(', () => parenthesized(() => list(() => Number(expect('<number>').image)))) ?? [];
      return build(() => namedType(name.toLowerCase(), sizes, span()));
    }),
  );
});

export const dataType = rule('dataType', (): types.DataType => {
  const type = declaredType();
  return build(() => withoutLimits(type));
});

export const columnDefinitions = rule('columnDefinitions', (): types.Field[] => {
  const fields = list(declaredField);
  return build(() => fields.map((field) => ({ ...field, type: withoutLimits(field.type) })));
});
