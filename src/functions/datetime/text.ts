// Dates and timestamps to and from text, with a pattern.
import { MICROS_PER_SECOND } from '../../core/calendar.js';
import { js } from '../../core/code.js';
import { formatterOf } from '../../core/datetime-pattern-format.js';
import { parserOf } from '../../core/datetime-pattern-parse.js';
import { SqlError } from '../../core/errors.js';
import {
  BIGINT,
  DATE,
  type DataType,
  isDatetime,
  isNested,
  isNumeric,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  typeSql,
} from '../../core/types.js';
import { safeInteger, textArguments } from '../code.js';
import { type Builder, defineMacro, defineScalar, withDefaults } from '../definition.js';
import { PatternReader } from './pattern-reader.js';
import { formattedTimes, PatternWriter } from './pattern-writer.js';

const DEFAULT_PATTERN = 'yyyy-MM-dd HH:mm:ss';

export const dateFormat = defineScalar({
  name: 'date_format',
  doc: 'Writes a date or timestamp with a datetime pattern.',
  // Also names the calls of `to_char` that come down to this function.
  columnName: (args) => `date_format(${args.join(', ')})`,
  params: [TIMESTAMP, STRING],
  returns: STRING,
  nullable: 'withArguments',
  bind:
    ({ zone }) =>
    (micros: bigint, pattern: string) =>
      formatterOf(pattern).timestamp(micros, zone),
  bindVector({ args, zone }) {
    const writer = PatternWriter.of(args[1].constant, zone);
    return writer && formattedTimes(writer, zone, 1e6);
  },
  examples: {
    "date_format(TIMESTAMP '2024-02-09 15:04:00', 'EEE d MMMM yyyy, h:mm a')": 'Fri 9 February 2024, 3:04 PM',
  },
});

export const fromUnixtime = defineScalar({
  name: 'from_unixtime',
  doc: `Writes the time that many seconds after 1970-01-01 00:00 UTC with a datetime pattern, by default '${DEFAULT_PATTERN}'.`,
  display: withDefaults(1, DEFAULT_PATTERN),
  usesZone: true,
  params: [BIGINT, STRING],
  optional: 1,
  returns: STRING,
  bind:
    ({ zone }) =>
    (seconds: bigint, pattern = DEFAULT_PATTERN) =>
      formatterOf(pattern).timestamp(BigInt.asIntN(64, seconds * MICROS_PER_SECOND), zone),
  bindVector({ args, zone }) {
    const writer = PatternWriter.of(args.length > 1 ? args[1].constant : DEFAULT_PATTERN, zone);
    return writer && formattedTimes(writer, zone, 1);
  },
  examples: { 'from_unixtime(86400)': '1970-01-02 00:00:00', "from_unixtime(0, 'dd/MM/yy')": '01/01/70' },
});

const parserName = (type: DataType, orNull: boolean) => `$${orNull ? 'try_' : ''}parse_${type.kind}`;

export const parsers = [TIMESTAMP, TIMESTAMP_NTZ].flatMap((type) =>
  [false, true].map((orNull) =>
    defineScalar({
      name: parserName(type, orNull),
      params: [STRING, STRING],
      returns: type,
      emit([text], emitter, { args, zone }) {
        const reader = PatternReader.of(args[1].constant, type === TIMESTAMP ? zone : undefined);
        return reader && safeInteger(js`${emitter.constant(reader)}.read(${textArguments(text)})`, emitter);
      },
      bind:
        ({ zone }) =>
        (text: string, pattern: string) => {
          const parser = parserOf(pattern);
          const micros = type === TIMESTAMP ? parser.timestamp(text, zone) : parser.local(text);
          if (micros !== undefined || orNull) return micros ?? null;
          throw new SqlError(
            'CANNOT_PARSE_TIMESTAMP',
            `'${text}' is not a valid time in the pattern '${pattern}'. try_to_timestamp and try_to_date give NULL instead.`,
          );
        },
    }),
  ),
);

/** Without a pattern this is a cast. A date or a timestamp needs no pattern, and ignores one. */
function converted<E>([value, pattern]: readonly E[], type: DataType, orNull: boolean, build: Builder<E>): E {
  const cast = orNull ? build.tryCast : build.cast;
  const from = build.describe(value).type;
  if (isDatetime(from) || (!pattern && type === TIMESTAMP && isNumeric(from))) return cast(value, type);
  if (isNested(from))
    throw new SqlError(
      'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
      `No ${typeSql(type)} can be read from ${typeSql(from)}.`,
    );
  if (!pattern) return cast(build.cast(value, STRING), type);
  return build.cast(build.call(parserName(type === DATE ? TIMESTAMP : type, orNull), value, pattern), type);
}

const converter = ([name, ...aliases]: string[], type: DataType, examples: Record<string, string>) => {
  const orNull = name.startsWith('try_');
  return defineMacro({
    name,
    aliases,
    doc: `Reads a ${type.kind.toUpperCase()} with a datetime pattern, or without one as a cast does. ${orNull ? 'Gives NULL' : 'Fails'} when the text does not fit.`,
    arity: [1, 2],
    expand: (args, build) => converted(args, type, orNull, build),
    examples,
  });
};

export const converters = [
  converter(['to_date'], DATE, { "to_date('9 Feb 2024', 'd MMM yyyy')": '2024-02-09' }),
  converter(['try_to_date'], DATE, { "try_to_date('2023-02-29')": 'NULL' }),
  converter(['to_timestamp', 'to_timestamp_ltz'], TIMESTAMP, {
    "to_timestamp('20240209 0830 +01', 'yyyyMMdd HHmm X')": '2024-02-09 07:30:00',
  }),
  converter(['try_to_timestamp'], TIMESTAMP, { "try_to_timestamp('25:00', 'HH:mm')": 'NULL' }),
  converter(['to_timestamp_ntz'], TIMESTAMP_NTZ, {
    "to_timestamp_ntz('2024/02/09', 'yyyy/MM/dd')": '2024-02-09 00:00:00',
  }),
];

/** Here Spark rounds toward 1970, and reads a TIMESTAMP_NTZ as if it were in UTC. */
export const epochSeconds = defineScalar({
  name: '$epoch_seconds',
  params: [[TIMESTAMP, TIMESTAMP_NTZ]],
  returns: BIGINT,
  scalar: (micros: bigint) => micros / MICROS_PER_SECOND,
  emit: ([{ value }]) => js`Math.trunc(${value} / 1e6) + 0`,
});

const unixSeconds = (name: string, minArity: number, doc: string) =>
  defineMacro({
    name,
    doc,
    arity: [minArity, 2],
    display: withDefaults(0, 'current_timestamp()', DEFAULT_PATTERN),
    expand(args, { call, describe, literal }, site) {
      const [value = site!.now(), pattern = literal(DEFAULT_PATTERN, STRING)] = args;
      const { type } = describe(value);
      if (isDatetime(type)) return call('$epoch_seconds', value);
      if (type.kind === 'string' || type.kind === 'void')
        return call('$epoch_seconds', call(parserName(TIMESTAMP, false), value, pattern));
      throw new SqlError(
        'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
        `\`${name}\` takes a string, a date or a timestamp, not ${typeSql(type)}.`,
      );
    },
    examples: { [`${name}('02.01.1970', 'dd.MM.yyyy')`]: '86400' },
  });

export const unixTimestamps = [
  unixSeconds(
    'to_unix_timestamp',
    1,
    `The seconds since 1970-01-01 00:00 UTC of a date, a timestamp, or text in a pattern, by default '${DEFAULT_PATTERN}'.`,
  ),
  unixSeconds(
    'unix_timestamp',
    0,
    'Like `to_unix_timestamp`; without arguments, for the time at which the statement began.',
  ),
];
