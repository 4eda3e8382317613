// Finds the ways of reading a column that fit all of its values. verdict.ts then chooses among them.
import { parseLocalTimestamp } from '../../core/datetime-text.js';
import { DATE, TIMESTAMP } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { isLikeSpark } from '../like-spark.js';
import { detects } from '../options.js';
import { NumberProfile } from './number-profile.js';
import { type DateSpelling, isoDatetime, type NumberSpelling, plainNumber } from './spellings.js';
import { dateSpellingOf, isSpecialNumber, numberSpellingOf, patternFor, textParser, zoneOf } from './value-parsers.js';

/** Bits of a set. `plain` and `iso` are the spellings that need no translating. */
export const READINGS = {
  boolean: 1,
  plain: 2,
  point: 4,
  comma: 8,
  iso: 16,
  ymd: 32,
  dmy: 64,
  mdy: 128,
  datePattern: 256,
  timestampPattern: 512,
} as const;
export const NUMBER_READINGS = READINGS.plain | READINGS.point | READINGS.comma;
export const DATE_READINGS = READINGS.iso | READINGS.ymd | READINGS.dmy | READINGS.mdy;
export const PATTERN_READINGS = READINGS.datePattern | READINGS.timestampPattern;

const NOT_FINITE = /^(NaN|nan|-?(Infinity|Inf|inf))$/;
/** A leading zero or plus marks a code, such as 007 or +4930123456. */
const CODE = /^(-?0\d|\+\d+$)/;
const ISO_START = /^\d{4}-\d\d-\d\d/;
/** Longer text is no number or date, and testing it could be slow. */
const MAX_VALUE_LENGTH = 1000;

/** Without `detect`, other spellings stay text as in Spark, whose scripts go on to parse them. */
function readingsFor(options: Options): number {
  const numbers = numberSpellingOf(options);
  const dates = dateSpellingOf(options);
  const whenDetecting = (readings: number) => (detects(options) ? readings : 0);
  return (
    READINGS.boolean |
    READINGS.iso |
    (numbers ? READINGS[numbers] : READINGS.plain | whenDetecting(NUMBER_READINGS)) |
    (dates ? READINGS[dates] : whenDetecting(DATE_READINGS)) |
    (patternFor(DATE, options) ? READINGS.datePattern : 0) |
    (patternFor(TIMESTAMP, options) ? READINGS.timestampPattern : 0)
  );
}

/** Its state is public, so that a copy from another thread can be merged. */
export class ColumnProfile {
  /** The readings that fit every value so far. */
  readings: number;
  isEmpty = true;
  hasTime = false;
  hasZone = false;
  /** Some time does not exist in the session's zone, whose clocks skip it. */
  hasSkippedTime = false;
  readonly numbers = { point: new NumberProfile(), comma: new NumberProfile() };
  /** A value that two readings take differently. */
  doubtful?: string;
  /** A value with a decimal comma, and whether one also has dots before it, as no list of numbers would. */
  withDecimalComma?: string;
  hasBothMarks = false;

  constructor(private readonly options: Options) {
    this.readings = readingsFor(options);
  }

  add(untrimmed: string): void {
    const text = untrimmed.trim();
    if (text === '') return;
    this.isEmpty = false;
    if (text.length > MAX_VALUE_LENGTH) this.readings = 0;
    if (this.allows('boolean')) this.#keep('boolean', /^(true|false)$/i.test(text));
    if (this.readings & NUMBER_READINGS) this.#addNumber(text);
    if (this.readings & DATE_READINGS) this.#addDate(text);
    if (this.allows('datePattern')) this.#keep('datePattern', textParser(DATE, this.options)(untrimmed) !== null);
    if (this.allows('timestampPattern'))
      this.#keep('timestampPattern', textParser(TIMESTAMP, this.options)(untrimmed) !== null);
  }

  /** Notes a value that is known to be no number, date or boolean. */
  addText(): void {
    this.isEmpty = false;
    this.readings = 0;
  }

  merge(other: ColumnProfile): this {
    this.readings &= other.readings;
    this.isEmpty &&= other.isEmpty;
    this.hasTime ||= other.hasTime;
    this.hasZone ||= other.hasZone;
    this.hasSkippedTime ||= other.hasSkippedTime;
    this.doubtful ??= other.doubtful;
    this.withDecimalComma ??= other.withDecimalComma;
    this.hasBothMarks ||= other.hasBothMarks;
    this.numbers.point.merge(other.numbers.point);
    this.numbers.comma.merge(other.numbers.comma);
    return this;
  }

  allows(reading: keyof typeof READINGS): boolean {
    return (this.readings & READINGS[reading]) !== 0;
  }

  #keep(reading: keyof typeof READINGS, fits: boolean): void {
    if (!fits) this.readings &= ~READINGS[reading];
  }

  /** Gives the number in its plain spelling, if it is one. */
  #readNumber(text: string, spelling: NumberSpelling): string | undefined {
    if (!this.allows(spelling) && !(spelling === 'point' && this.allows('plain'))) return undefined;
    const plain = NOT_FINITE.test(text) ? text : plainNumber(text, spelling);
    const isNumber = plain !== undefined && (!CODE.test(plain) || isLikeSpark(this.options));
    this.#keep(spelling, isNumber);
    if (isNumber) this.numbers[spelling].add(plain);
    return isNumber ? plain : undefined;
  }

  #addNumber(written: string): void {
    const text = isSpecialNumber(written, this.options) && !plainNumber(written, 'point') ? 'NaN' : written;
    const point = this.#readNumber(text, 'point');
    const comma = this.#readNumber(text, 'comma');
    this.#keep('plain', point === text);
    if (point && comma && point !== comma) this.doubtful ??= text;
    if (!comma || !text.includes(',')) return;
    this.withDecimalComma ??= text;
    this.hasBothMarks ||= text.includes('.');
  }

  #addTime(iso: string, localMicros: bigint): void {
    const zone = zoneOf(this.options);
    this.hasTime = true;
    if (/ .*[-+A-Z]/.test(iso)) this.hasZone = true;
    else if (zone.toLocal(zone.fromLocal(localMicros)) !== localMicros) this.hasSkippedTime = true;
  }

  /** Gives the date in ISO 8601, if it is one. */
  #readDate(text: string, spelling: DateSpelling): string | undefined {
    const isWanted = this.allows(spelling) || (spelling === 'ymd' && this.allows('iso'));
    const iso = isWanted ? isoDatetime(text, spelling) : undefined;
    const local = iso ? parseLocalTimestamp(iso) : undefined;
    this.#keep(spelling, local !== undefined);
    if (local === undefined) return undefined;
    if (iso!.includes(' ')) this.#addTime(iso!, local);
    return iso;
  }

  #addDate(text: string): void {
    const ymd = this.#readDate(text, 'ymd');
    const dmy = this.#readDate(text, 'dmy');
    const mdy = this.#readDate(text, 'mdy');
    this.#keep('iso', ymd !== undefined && ISO_START.test(text));
    if (dmy && mdy && dmy !== mdy) this.doubtful ??= text;
  }
}
