// Reading timestamps from UTF-8 with the usual datetime patterns. Text that is not written just as the pattern would
// write it gives NaN, and is left to the exact tier.

import { isValidDate, SECONDS_PER_DAY, toEpochDay } from '../../core/calendar.js';
import type { PatternField, PatternPart } from '../../core/datetime-pattern.js';
import { abbreviated, isGmtOffset, MONTH_NAMES, offsetStyle, patternParts } from '../../core/datetime-pattern.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Value } from '../../core/values.js';
import { orNull } from '../operators/try.js';
import { isDigit } from '../string/bytes.js';
import { placedInZone, readFraction, readOffset } from './iso-text.js';

/** The fields, by their place in a reading. */
const LETTERS = 'yMdHms';
const LIMITS = [9999, 12, 31, 23, 59, 59];
const FRACTION = 6;
const MONTH_NAME = 7;
const OFFSET = 8;
const BYTE = 9;

/** `size` is the count of a field's letters, or the byte that the text must have. */
type Step = Readonly<{ kind: number; size: number }>;

const MONTH_KEYS = MONTH_NAMES.map((name) => Buffer.from(abbreviated(name)).readUIntBE(0, 3));

function stepOf(field: PatternField, isLast: boolean): Step | undefined {
  const { letter, count } = field;
  if (letter === 'S') return { kind: FRACTION, size: count };
  if (letter === 'M' && count === 3) return { kind: MONTH_NAME, size: 3 };
  if ('XxZ'.includes(letter)) {
    const { separator, needsMinutes, zeroIsZ } = offsetStyle(field);
    const size = (separator ? 6 : 5) * (zeroIsZ ? -1 : 1);
    return isLast && needsMinutes && !isGmtOffset(field) ? { kind: OFFSET, size } : undefined;
  }
  const kind = LETTERS.indexOf(letter);
  return kind >= 0 && (letter === 'y' ? count === 4 : count <= 2) ? { kind, size: count } : undefined;
}

function stepsOf(parts: readonly PatternPart[]): Step[] | undefined {
  const steps: Step[] = [];
  const letters = new Set<string>();
  for (const [i, part] of parts.entries()) {
    if (part.kind === 'text' && !/\d/.test(part.text)) {
      for (const byte of Buffer.from(part.text)) steps.push({ kind: BYTE, size: byte });
      continue;
    }
    if (part.kind !== 'field' || letters.has(part.letter)) return undefined;
    const step = stepOf(part, i === parts.length - 1);
    const before = steps.at(-1);
    // Between numbers that touch, the exact tier shares out the digits by their widths only if the later ones have two.
    const touchesNumber =
      before !== undefined && before.kind <= FRACTION && step !== undefined && step.kind <= FRACTION;
    if (
      !step ||
      (touchesNumber && (before.size === 1 || before.kind === FRACTION || step.kind === FRACTION || step.size !== 2))
    )
      return undefined;
    letters.add(part.letter);
    steps.push(step);
  }
  return steps;
}

export class PatternReader {
  readonly #fields = Int32Array.of(1970, 1, 1, 0, 0, 0);

  /** Without a zone it gives the reading of the clocks. */
  private constructor(
    private readonly steps: readonly Step[],
    private readonly zone: TimeZone | undefined,
  ) {}

  static of(pattern: Value | undefined, zone: TimeZone | undefined): PatternReader | undefined {
    const parts = typeof pattern === 'string' ? orNull(patternParts)(pattern, 'parse') : null;
    const steps = parts && stepsOf(parts);
    return steps ? new PatternReader(steps, zone) : undefined;
  }

  read(text: DataView, start: number, end: number): number {
    const fields = this.#fields;
    let micros = 0;
    let offset: number | undefined;
    let at = start;
    for (const { kind, size } of this.steps) {
      const first = at;
      if (kind === BYTE) {
        if (at === end || text.getUint8(at++) !== size) return Number.NaN;
      } else if (kind === OFFSET) {
        // Its size is its length, and is negative if it may also be `Z`.
        if (end - at !== Math.abs(size) && !(size < 0 && end - at === 1)) return Number.NaN;
        offset = readOffset(text, at, end);
        at = end;
      } else if (kind === MONTH_NAME) {
        if ((at += 3) > end) return Number.NaN;
        fields[1] = MONTH_KEYS.indexOf((text.getUint16(first) << 8) | text.getUint8(first + 2)) + 1;
      } else {
        const stop = Math.min(end, at + (kind === FRACTION ? size : Math.max(size, 2)));
        let value = 0;
        for (; at < stop && isDigit(text.getUint8(at)); at++) value = value * 10 + (text.getUint8(at) & 15);
        if (kind === FRACTION ? at === first : at - first < size || value > LIMITS[kind]) return Number.NaN;
        if (kind === FRACTION) micros = readFraction(text, first, at);
        else fields[kind] = value;
      }
    }
    if (at < end || !isValidDate(fields[0], fields[1], fields[2])) return Number.NaN;
    const midnight = toEpochDay(fields[0], fields[1], fields[2]) * SECONDS_PER_DAY;
    return placedInZone(midnight + fields[3] * 3600 + fields[4] * 60 + fields[5], micros, offset, this.zone);
  }
}
