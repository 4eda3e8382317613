// The options of the JSON and CSV functions.
import { formatterOf } from '../../core/datetime-pattern-format.js';
import { parserOf } from '../../core/datetime-pattern-parse.js';
import { parseDate, parseLocalTimestamp, parseTimestamp, parseTimestampParts } from '../../core/datetime-text.js';
import { SqlError, unsupported } from '../../core/errors.js';
import { type TimeZone, timeZone } from '../../core/time-zone.js';
import type { DataType } from '../../core/types.js';
import type { MapValue, Value } from '../../core/values.js';

/** By the kind of a type: the option that holds its pattern. */
export const PATTERN_OPTIONS: Readonly<Record<string, string>> = {
  date: 'dateFormat',
  timestamp: 'timestampFormat',
  timestamp_ntz: 'timestampNTZFormat',
};
export const WRITTEN_PATTERNS: Readonly<Record<string, string>> = {
  date: 'yyyy-MM-dd',
  timestamp: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
  timestamp_ntz: "yyyy-MM-dd'T'HH:mm:ss.SSS",
};

export class RecordOptions {
  readonly #values: ReadonlyMap<string, Value>;
  readonly zone: TimeZone;

  constructor(entries: Value | undefined, sessionZone: TimeZone) {
    this.#values = new Map(((entries ?? []) as MapValue).map(([key, value]) => [String(key).toLowerCase(), value]));
    const zone = this.text('timeZone');
    this.zone = zone ? timeZone(zone).notingIn(sessionZone.expiry) : sessionZone;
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
    const pattern = this.text(PATTERN_OPTIONS[kind]);
    const parser = pattern === undefined ? undefined : parserOf(pattern);
    if (kind === 'date') return parser?.date ?? parseDate;
    if (kind === 'timestamp') return (text) => (parser?.timestamp ?? parseTimestamp)(text, this.zone);
    return parser?.local ?? ((text) => (parseTimestampParts(text)?.zone ? undefined : parseLocalTimestamp(text)));
  }

  datetimeWriter({ kind }: DataType): (value: Value) => string {
    const formatter = formatterOf(this.text(PATTERN_OPTIONS[kind]) ?? WRITTEN_PATTERNS[kind]);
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
