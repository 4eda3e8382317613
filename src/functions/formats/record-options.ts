// The options and schemas that the JSON and CSV functions share.
import { formatterOf } from '../../core/datetime-pattern-format.js';
import { parserOf } from '../../core/datetime-pattern-parse.js';
import { parseDate, parseLocalTimestamp, parseTimestamp, parseTimestampParts } from '../../core/datetime-text.js';
import { digitCount, formatDecimal } from '../../core/decimal.js';
import { SqlError, unsupported } from '../../core/errors.js';
import { type TimeZone, timeZone } from '../../core/time-zone.js';
import { arrayType, type DataType, field, mapType, STRING, structType } from '../../core/types.js';
import type { MapValue, Value } from '../../core/values.js';
import type { Argument, Builder, Occasion } from '../definition.js';

export const OPTIONS = mapType(STRING, STRING);

const PATTERN_OPTIONS: Readonly<Record<string, readonly [name: string, written: string]>> = {
  date: ['dateFormat', 'yyyy-MM-dd'],
  timestamp: ['timestampFormat', "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"],
  timestamp_ntz: ['timestampNTZFormat', "yyyy-MM-dd'T'HH:mm:ss.SSS"],
};

export class RecordOptions {
  readonly #values: ReadonlyMap<string, Value>;
  readonly zone: TimeZone;

  constructor(entries: Value | undefined, sessionZone: TimeZone) {
    this.#values = new Map(((entries ?? []) as MapValue).map(([key, value]) => [String(key).toLowerCase(), value]));
    const zone = this.text('timeZone');
    this.zone = zone ? timeZone(zone) : sessionZone;
    if (!/^en(-|$)/i.test(this.text('locale') ?? 'en')) throw unsupported('A locale other than English');
  }

  text(name: string): string | undefined {
    return (this.#values.get(name.toLowerCase()) as string | null) ?? undefined;
  }

  flag(name: string, initial = false): boolean {
    const text = this.text(name)?.toLowerCase() ?? String(initial);
    if (text === 'true' || text === 'false') return text === 'true';
    throw new SqlError('INVALID_ARGUMENT', `The option ${name} is true or false, not '${text}'.`);
  }

  get failsFast(): boolean {
    const mode = this.text('mode')?.toUpperCase();
    if (mode !== 'DROPMALFORMED') return mode === 'FAILFAST';
    throw new SqlError('PARSE_MODE_UNSUPPORTED', 'A function cannot drop rows. Its mode is PERMISSIVE or FAILFAST.');
  }

  /** The position of the field that receives a malformed record, or -1. */
  corruptField(type: DataType): number {
    const name = this.text('columnNameOfCorruptRecord') ?? '_corrupt_record';
    const fields = type.kind === 'struct' ? type.fields : [];
    const index = fields.findIndex((child) => child.name === name);
    if (index < 0 || fields[index].type.kind === 'string') return index;
    throw new SqlError(
      'INVALID_CORRUPT_RECORD_TYPE',
      `The field ${name} receives malformed records, so it must be a STRING.`,
    );
  }

  datetimeReader({ kind }: DataType): (text: string) => Value | undefined {
    const pattern = this.text(PATTERN_OPTIONS[kind][0]);
    const parser = pattern === undefined ? undefined : parserOf(pattern);
    if (kind === 'date') return parser?.date ?? parseDate;
    if (kind === 'timestamp') return (text) => (parser?.timestamp ?? parseTimestamp)(text, this.zone);
    return parser?.local ?? ((text) => (parseTimestampParts(text)?.zone ? undefined : parseLocalTimestamp(text)));
  }

  datetimeWriter({ kind }: DataType): (value: Value) => string {
    const [name, written] = PATTERN_OPTIONS[kind];
    const formatter = formatterOf(this.text(name) ?? written);
    if (kind === 'date') return (value) => formatter.date(value as number);
    return (value) =>
      kind === 'timestamp' ? formatter.timestamp(value as bigint, this.zone) : formatter.local(value as bigint);
  }
}

export const malformedRecord = (text: string) =>
  new SqlError(
    'MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION',
    `'${text}' does not match the schema, and the mode is FAILFAST.`,
  );

export function optionsArgument<E>(options: E | undefined, { describe, literal }: Builder<E>): E {
  if (options === undefined) return literal([], OPTIONS);
  const { type, constant } = describe(options);
  if (type.kind !== 'map' || constant === undefined)
    throw new SqlError('INVALID_OPTIONS.NON_MAP_FUNCTION', 'Options are a constant map.');
  if (type.key.kind === 'string' && type.value.kind === 'string') return literal(constant, OPTIONS);
  throw new SqlError('INVALID_OPTIONS.NON_STRING_TYPE', 'The keys and values of options are strings.');
}

function allNullable(type: DataType): DataType {
  if (type.kind === 'array') return arrayType(allNullable(type.element));
  if (type.kind === 'map') return mapType(type.key, allNullable(type.value));
  return type.kind === 'struct'
    ? structType(type.fields.map((child) => field(child.name, allNullable(child.type))))
    : type;
}

/** Expands `name(text, schema, options)`, passing the schema as the type of a NULL. */
export const expandParsing =
  (name: string) =>
  <E>([text, schema, options]: readonly E[], build: Builder<E>, occasion?: Occasion<E>): E => {
    const { constant } = build.describe(schema);
    if (typeof constant !== 'string')
      throw new SqlError('INVALID_SCHEMA.NON_STRING_LITERAL', 'The schema must be a constant string.');
    return build.call(
      name,
      text,
      build.literal(null, allNullable(occasion!.parseSchema(constant))),
      optionsArgument(options, build),
    );
  };

export function requireSample({ constant }: Argument): void {
  if (constant === undefined)
    throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', 'The sample must be a constant.');
  if (constant === null) throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_NULL', 'The sample cannot be NULL.');
}

/** Java's BigDecimal.toString, which gives very small numbers an exponent. */
export function decimalText(unscaled: bigint, scale: number): string {
  const places = digitCount(unscaled) - 1;
  return places - scale >= -6 ? formatDecimal(unscaled, scale) : `${formatDecimal(unscaled, places)}E${places - scale}`;
}

/** Shows only the first argument in a column's name. */
export const firstOnly = ([value]: readonly string[], name: string) => `${name}(${value})`;
