// Infers a column's type from all of its values, by ruling out the ways of reading them.
import { parseLocalTimestamp } from '../../core/datetime-text.js';
import { SqlError } from '../../core/errors.js';
import { BOOLEAN, DATE, type DataType, STRING, TIMESTAMP, TIMESTAMP_NTZ } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { detects, flagOption } from '../options.js';
import { NumberProfile } from './number-profile.js';
import { isoDatetime, type NumberSpelling, plainNumber, type Spelling } from './spellings.js';
import { dateSpellingOf, numberSpellingOf, patternFor, textParser, zoneOf } from './value-parsers.js';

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

/** Without `detect`, other spellings stay text as in Spark, whose scripts go on to parse them. */
function readingsFor(options: Options): number {
  const [numbers, dates] = [numberSpellingOf(options), dateSpellingOf(options)];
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

export type Verdict = Readonly<{ type: DataType; spelling?: Spelling }>;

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

  constructor(private readonly options: Options) {
    this.readings = readingsFor(options);
  }

  add(untrimmed: string): void {
    const text = untrimmed.trim();
    if (text === '') return;
    this.isEmpty = false;
    if (this.allows('boolean')) this.#keep('boolean', /^(true|false)$/i.test(text));
    if (this.readings & NUMBER_READINGS) this.#addNumber(text);
    if (this.readings & DATE_READINGS) this.#addDate(text);
    if (this.allows('datePattern')) this.#keep('datePattern', textParser(DATE, this.options)(untrimmed) !== null);
    if (this.allows('timestampPattern'))
      this.#keep('timestampPattern', textParser(TIMESTAMP, this.options)(untrimmed) !== null);
  }

  merge(other: ColumnProfile): this {
    this.readings &= other.readings;
    this.isEmpty &&= other.isEmpty;
    this.hasTime ||= other.hasTime;
    this.hasZone ||= other.hasZone;
    this.hasSkippedTime ||= other.hasSkippedTime;
    this.doubtful ??= other.doubtful;
    this.numbers.point.merge(other.numbers.point);
    this.numbers.comma.merge(other.numbers.comma);
    return this;
  }

  allows(reading: keyof typeof READINGS): boolean {
    return (this.readings & READINGS[reading]) !== 0;
  }

  /** The spelling that this column alone proves its file to use. */
  get proof(): Spelling | undefined {
    if (this.isEmpty) return undefined;
    if (this.allows('dmy') !== this.allows('mdy') && !this.allows('ymd')) return this.allows('dmy') ? 'dmy' : 'mdy';
    if (this.allows('point') === this.allows('comma')) return undefined;
    const spelling = this.allows('point') ? 'point' : 'comma';
    return this.numbers[spelling].scale > 0 ? spelling : undefined;
  }

  /** `proofs` are those of the table's columns. Files with semicolons come from places that write decimal commas. */
  verdict(name: string, proofs: ReadonlySet<Spelling | undefined>, hasSemicolons = false): Verdict {
    const settle = <S extends Spelling>(a: S, b: S, usual: S | undefined, question: string): S => {
      const spelling = proofs.has(a) === proofs.has(b) ? usual : proofs.has(a) ? a : b;
      if (spelling) return spelling;
      throw new SqlError(
        'UNABLE_TO_INFER_SCHEMA',
        `In the column \`${name}\`, '${this.doubtful}' is ambiguous: ${question}.`,
      );
    };
    if (this.isEmpty || this.readings === 0) return { type: STRING };
    if (this.allows('datePattern')) return { type: DATE };
    if (this.allows('timestampPattern')) return { type: TIMESTAMP };
    if (this.allows('boolean')) return { type: BOOLEAN };
    if (this.readings & DATE_READINGS) {
      if (this.hasSkippedTime && this.hasZone) return { type: STRING };
      const type = !this.hasTime ? DATE : this.hasSkippedTime ? TIMESTAMP_NTZ : TIMESTAMP;
      if (this.allows('iso')) return { type, spelling: patternFor(type, this.options) ? 'ymd' : undefined };
      if (this.allows('ymd')) return { type, spelling: 'ymd' };
      if (!this.allows('dmy') || !this.allows('mdy') || !this.doubtful)
        return { type, spelling: this.allows('dmy') ? 'dmy' : 'mdy' };
      const question =
        "the day or the month may come first. Set the option `dateOrder` to 'dmy' or 'mdy', or give a `dateFormat`";
      return { type, spelling: settle('dmy', 'mdy', undefined, question) };
    }
    if (this.allows('point') && this.allows('comma') && this.doubtful) {
      const question =
        "its separator may group thousands or begin a fraction. Set the option `decimalSeparator` to '.' or ','";
      return this.#numberVerdict(
        settle('point', 'comma', this.allows('plain') && !hasSemicolons ? 'point' : undefined, question),
      );
    }
    if (this.allows('point') || this.allows('plain')) return this.#numberVerdict('point');
    // Dots alone do not make a number of 192.168.100.200.
    return proofs.has('comma') || numberSpellingOf(this.options) ? this.#numberVerdict('comma') : { type: STRING };
  }

  #numberVerdict(spelling: NumberSpelling): Verdict {
    const type = this.numbers[spelling].type(flagOption(this.options, 'prefersDecimal') ?? false);
    if (!type) return { type: STRING };
    return { type, spelling: spelling === 'point' && this.allows('plain') ? undefined : spelling };
  }

  #keep(reading: keyof typeof READINGS, fits: boolean): void {
    if (!fits) this.readings &= ~READINGS[reading];
  }

  #addNumber(text: string): void {
    const [point, comma] = (['point', 'comma'] as const).map((spelling) => {
      if (!this.allows(spelling) && !(spelling === 'point' && this.allows('plain'))) return undefined;
      const plain = NOT_FINITE.test(text) ? text : plainNumber(text, spelling);
      const isNumber = plain !== undefined && !CODE.test(plain);
      this.#keep(spelling, isNumber);
      if (isNumber) this.numbers[spelling].add(plain);
      return isNumber ? plain : undefined;
    });
    this.#keep('plain', point === text);
    if (point && comma && point !== comma) this.doubtful ??= text;
  }

  #addTime(iso: string, localMicros: bigint): void {
    const zone = zoneOf(this.options);
    this.hasTime = true;
    if (/ .*[-+A-Z]/.test(iso)) this.hasZone = true;
    else if (zone.toLocal(zone.fromLocal(localMicros)) !== localMicros) this.hasSkippedTime = true;
  }

  #addDate(text: string): void {
    const [ymd, dmy, mdy] = (['ymd', 'dmy', 'mdy'] as const).map((spelling) => {
      const isWanted = this.allows(spelling) || (spelling === 'ymd' && this.allows('iso'));
      const iso = isWanted ? isoDatetime(text, spelling) : undefined;
      const local = iso ? parseLocalTimestamp(iso) : undefined;
      this.#keep(spelling, local !== undefined);
      if (local === undefined) return undefined;
      if (iso!.includes(' ')) this.#addTime(iso!, local);
      return iso;
    });
    this.#keep('iso', ymd !== undefined && ISO_START.test(text));
    if (dmy && mdy && dmy !== mdy) this.doubtful ??= text;
  }
}
