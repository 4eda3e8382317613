// Dates and timestamps as counts since 1970, and moves between time zones.
import { floorDiv, MICROS_PER_SECOND } from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { formatDecimal, pow10 } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { timeZone } from '../../core/time-zone.js';
import { BIGINT, DATE, INT, isFloating, isNumeric, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../core/types.js';
import { safeInteger } from '../code.js';
import { INTEGRAL, typeClass } from '../coercion.js';
import type { ScalarOverload } from '../definition.js';
import { defineScalar, TOTAL } from '../definition.js';
import { scaleOf } from '../operators/wide-arithmetic.js';
import { exactlyOrNull } from '../parameters.js';
import { saturated } from '../ranges.js';
import { constantZone, emitInstant, emitLocal } from './narrow.js';
import { checkedMicros } from './shifts.js';

export const unixDate = defineScalar({
  name: 'unix_date',
  doc: 'The days since 1970-01-01.',
  params: [exactlyOrNull(DATE)],
  returns: INT,
  ...TOTAL,
  scalar: (date: number) => date,
  emit: ([{ value }]) => value,
  examples: { "unix_date(DATE '1970-02-01')": '31' },
});

export const dateFromUnixDate = defineScalar({
  name: 'date_from_unix_date',
  doc: 'The date that many days after 1970-01-01.',
  params: [INT],
  returns: DATE,
  ...TOTAL,
  scalar: (days: number) => days,
  emit: ([{ value }]) => value,
  examples: { 'date_from_unix_date(365)': '1971-01-01' },
});

const sinceEpoch = (unit: string, word: string, size: bigint, example: string) =>
  defineScalar({
    name: `unix_${unit}`,
    doc: `The whole ${word} since 1970-01-01 00:00 UTC.`,
    params: [exactlyOrNull(TIMESTAMP)],
    returns: BIGINT,
    ...TOTAL,
    scalar: (micros: bigint) => floorDiv(micros, size),
    emit: ([{ value }]) => js`Math.floor(${value} / ${integer(Number(size))})`,
    examples: { [`unix_${unit}(TIMESTAMP '1970-01-01 00:01:00.5Z')`]: example },
  });

const afterEpoch = (unit: string, word: string, size: bigint, example: string) =>
  defineScalar({
    name: `timestamp_${unit}`,
    doc: `The timestamp that many ${word} after 1970-01-01 00:00 UTC.`,
    params: [size === MICROS_PER_SECOND ? typeClass('NUMERIC', isNumeric, INT) : INTEGRAL],
    returns: TIMESTAMP,
    nullable: ([{ type, nullable }]) => nullable || isFloating(type),
    bind({ args: [{ type }] }) {
      if (isFloating(type)) return (seconds: number) => (Number.isFinite(seconds) ? saturated(seconds * 1e6) : null);
      const scale = type.kind === 'decimal' ? type.scale : 0;
      return (count: number | bigint) => {
        const scaled = BigInt(count) * size;
        if (scaled % pow10(scale) === 0n) return checkedMicros(scaled / pow10(scale));
        throw new SqlError(
          'INVALID_FRACTION_OF_SECOND',
          `${formatDecimal(BigInt(count), scale)} seconds is not a whole number of microseconds.`,
        );
      };
    },
    emit: ([{ value }], emitter, { args }) => {
      const { type } = args[0];
      if (isFloating(type)) return safeInteger(js`Math.trunc(${value} * 1e6) + 0`, emitter);
      const factor = Number(size) / 10 ** scaleOf(type);
      return factor >= 1 ? safeInteger(js`${value} * ${integer(factor)}`, emitter) : undefined;
    },
    examples: { [`timestamp_${unit}(90)`]: example },
  });

export const epochCounts = [
  sinceEpoch('seconds', 'seconds', MICROS_PER_SECOND, '60'),
  sinceEpoch('millis', 'milliseconds', 1000n, '60500'),
  sinceEpoch('micros', 'microseconds', 1n, '60500000'),
  afterEpoch('seconds', 'seconds', MICROS_PER_SECOND, '1970-01-01 00:01:30'),
  afterEpoch('millis', 'milliseconds', 1000n, '1970-01-01 00:00:00.09'),
  afterEpoch('micros', 'microseconds', 1n, '1970-01-01 00:00:00.00009'),
];

const ZONE_MOVE = { params: [TIMESTAMP, STRING], returns: TIMESTAMP, nullable: 'withArguments' } as const;

export const fromUtcTimestamp = defineScalar({
  name: 'from_utc_timestamp',
  doc: "Adds a time zone's offset to a timestamp, turning a clock reading in UTC into one in that zone.",
  ...ZONE_MOVE,
  scalar: (micros: bigint, zone: string) => checkedMicros(timeZone(zone).toLocal(micros)),
  emit([{ value }], emitter, { args }) {
    const zone = constantZone(args[1]);
    return zone && emitLocal(value, zone, emitter);
  },
  examples: { "from_utc_timestamp(TIMESTAMP '2024-07-01 12:00:00', 'Europe/Oslo')": '2024-07-01 14:00:00' },
});

export const toUtcTimestamp = defineScalar({
  name: 'to_utc_timestamp',
  doc: "Subtracts a time zone's offset from a timestamp, turning a clock reading in that zone into one in UTC.",
  ...ZONE_MOVE,
  scalar: (micros: bigint, zone: string) => checkedMicros(timeZone(zone).fromLocal(micros)),
  emit([{ value }], emitter, { args }) {
    const zone = constantZone(args[1]);
    return zone && emitInstant(value, zone, emitter);
  },
  examples: { "to_utc_timestamp(TIMESTAMP '2024-01-01 12:00:00', 'Europe/Oslo')": '2024-01-01 11:00:00' },
});

const converted = (from: string, to: string, local: bigint) =>
  checkedMicros(timeZone(to).toLocal(timeZone(from).fromLocal(local)));

const emitConverted: ScalarOverload['emit'] = (operands, emitter, { args, zone }) => {
  const from = args.length === 3 ? constantZone(args[0]) : zone;
  const to = constantZone(args.at(-2)!);
  return from && to && emitLocal(emitInstant(operands.at(-1)!.value, from, emitter), to, emitter);
};

export const convertTimezone = defineScalar({
  name: 'convert_timezone',
  doc: "What clocks in the second zone show when those in the first, by default the session's, show this time.",
  display: (args) => `convert_timezone(${args.length === 2 ? 'current_timezone(), ' : ''}${args.join(', ')})`,
  usesZone: true,
  overloads: [
    {
      params: [STRING, STRING, TIMESTAMP_NTZ],
      returns: TIMESTAMP_NTZ,
      nullable: 'withArguments',
      scalar: converted,
      emit: emitConverted,
    },
    {
      params: [STRING, TIMESTAMP_NTZ],
      returns: TIMESTAMP_NTZ,
      nullable: 'withArguments',
      bind:
        ({ zone }) =>
        (to: string, local: bigint) =>
          converted(zone.id, to, local),
      emit: emitConverted,
    },
  ],
  examples: { "convert_timezone('Asia/Tokyo', 'Asia/Kolkata', '2024-01-01 09:00:00')": '2024-01-01 05:30:00' },
});
