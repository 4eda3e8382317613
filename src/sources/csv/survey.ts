// Finds the readings that fit every value in a part of a CSV file.
import type { Options } from '../../logical/syntax.js';
import type { Survey } from '../format.js';
import { ColumnProfile, DATE_READINGS, NUMBER_READINGS, PATTERN_READINGS, READINGS } from '../text/column-profile.js';
import type { ByteRange } from '../text/source.js';
import { zoneOf } from '../text/value-parsers.js';
import { familiarByteCount } from './familiar-rows.js';
import { hasLeadingZero, IsoTimestamp, NullTest, readIsoDate, ShortNumber } from './fields.js';
import type { Layout } from './layout.js';
import { type Rows, rowsOf } from './rows.js';

/** `1.234` may be a whole number with its thousands grouped. */
const GROUP_DIGITS = 3;
const MAX_SEEN_DATES = 4096;
/** A longer field is text, and is not worth decoding. */
const MAX_TESTED_BYTES = 64 << 10;

/** Adds a column's fields to its profile. Once the first has ruled out most readings, usual spellings need no string. */
class ColumnSurvey {
  readonly profile: ColumnProfile;
  readonly #nullTest: NullTest;
  readonly #timestamp: IsoTimestamp;
  readonly #numbers = { point: new ShortNumber('.'), comma: new ShortNumber(',') };
  /** Other spellings of dates are slow to test, and few differ. */
  readonly #seenDates = new Set<string>();

  constructor(
    private readonly position: number,
    options: Options,
  ) {
    this.profile = new ColumnProfile(options);
    this.#nullTest = new NullTest(options);
    this.#timestamp = new IsoTimestamp(zoneOf(options));
  }

  add({ records, rows }: Rows): void {
    const { bytes, starts, ends, firstFields } = records;
    const { profile } = this;
    for (let row = 0; row < rows.length && profile.readings !== 0; row++) {
      const at = firstFields[rows[row]] + this.position;
      if (at >= firstFields[rows[row] + 1] || this.#nullTest.isNull(records, at)) continue;
      const readings = profile.isEmpty || profile.readings & PATTERN_READINGS ? 0 : profile.readings;
      if (readings & DATE_READINGS && this.#addIsoDatetime(bytes, starts[at], ends[at])) continue;
      if (readings & NUMBER_READINGS && this.#addShortNumber(bytes, starts[at], ends[at])) continue;
      if (ends[at] - starts[at] <= MAX_TESTED_BYTES) this.#addText(records.textOf(at));
      else profile.addText();
    }
  }

  #addIsoDatetime(bytes: Uint8Array, start: number, end: number): boolean {
    if (!Number.isNaN(readIsoDate(bytes, start, end))) return true;
    if (Number.isNaN(this.#timestamp.read(bytes, start, end))) return false;
    this.profile.hasTime = true;
    this.profile.hasZone ||= this.#timestamp.isUtc;
    return true;
  }

  #addShortNumber(bytes: Uint8Array, start: number, end: number): boolean {
    const { profile } = this;
    const isCommaOnly = (profile.readings & NUMBER_READINGS) === READINGS.comma;
    const number = isCommaOnly ? this.#numbers.comma : this.#numbers.point;
    const unscaled = number.read(bytes, start, end);
    const { wholeDigits, scale } = number;
    if (Number.isNaN(unscaled) || hasLeadingZero(bytes, start, wholeDigits)) return false;
    if (!isCommaOnly && scale === GROUP_DIGITS && profile.readings & READINGS.comma) return false;
    if (!isCommaOnly) profile.numbers.point.addShort(wholeDigits, scale, unscaled);
    if (isCommaOnly || scale === 0) profile.numbers.comma.addShort(wholeDigits, scale, unscaled);
    else profile.readings &= ~READINGS.comma;
    return true;
  }

  #addText(text: string): void {
    if (this.#seenDates.has(text)) return;
    this.profile.add(text);
    if (this.profile.readings & DATE_READINGS && this.#seenDates.size < MAX_SEEN_DATES) this.#seenDates.add(text);
  }
}

type Location = Readonly<{ layout: Layout; range: ByteRange }>;

export async function survey({ location, options }: Survey): Promise<ColumnProfile[]> {
  const { layout, range } = location as Location;
  const columns = layout.names.map((_, position) => new ColumnSurvey(position, options));
  const profiles = columns.map(({ profile }) => profile);
  const skip = (bytes: Uint8Array) => familiarByteCount(bytes, profiles, layout.dialect, options);
  for await (const rows of rowsOf({ layout, range, options, names: layout.names, columnCount: columns.length, skip })) {
    for (const column of columns) column.add(rows);
    if (profiles.every(({ readings }) => readings === 0)) break;
  }
  return profiles;
}
