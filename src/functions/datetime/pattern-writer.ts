// Writing timestamps that are safe integers with a datetime pattern, straight to UTF-8.

import { scratch } from '../../columnar/allocator.js';
import { newFlags } from '../../columnar/null-flags.js';
import { TextBuilder, viewOfText } from '../../columnar/text-builder.js';
import { indexedVector } from '../../columnar/vector.js';
import { POWERS_OF_TEN } from '../../columnar/wide-numbers.js';
import { approximated } from '../../columnar/words.js';
import { MICROS_PER_SECOND, SECONDS_PER_DAY } from '../../core/calendar.js';
import type { PatternPart } from '../../core/datetime-pattern.js';
import { hasEra, patternParts } from '../../core/datetime-pattern.js';
import type { DatetimeFormatter } from '../../core/datetime-pattern-format.js';
import { partsFormatterOf } from '../../core/datetime-pattern-format.js';
import type { TimeZone } from '../../core/time-zone.js';
import type { Value } from '../../core/values.js';
import { digitPair, writeDigits } from '../cast/number-text.js';
import type { VectorImplementation } from '../definition.js';
import { orNull } from '../operators/try.js';

/** The letters that show the same for every instant of a day, an hour, a minute and a second, with that unit's seconds. */
const UNITS = [
  ['GyMLdDEFQq', SECONDS_PER_DAY],
  ['aHkKh', 3600],
  ['m', 60],
  ['s', 1],
] as const;

const unitOf = (part: PatternPart): number =>
  part.kind !== 'field' ? SECONDS_PER_DAY : (UNITS.find(([letters]) => letters.includes(part.letter))?.[1] ?? 0);

const flattened = (parts: readonly PatternPart[]): PatternPart[] =>
  parts.flatMap((part) => (part.kind === 'optional' ? flattened(part.parts) : part));

/** A piece is one of these, or text that depends only on the day or only on the offset. */
const HOUR = 0;
const MINUTE = 1;
const SECOND = 2;
const FRACTION = 3;
const BY_DAY = 4;
const BY_HOUR = 5;
const BY_OFFSET = 6;
const TEXT = 7;

const TEXT_SLOTS = 1 << 12;

/** A run of the pattern. The exact tier writes those that depend on few values, once for each of them. */
class Piece {
  readonly keys = new Int32Array(TEXT_SLOTS);
  readonly texts: (DataView | undefined)[] = new Array(TEXT_SLOTS).fill(undefined);
  format: DatetimeFormatter['timestamp'] | undefined;

  constructor(
    readonly kind: number,
    readonly parts: PatternPart[],
    readonly width: number,
  ) {}
}

function kindOf(part: PatternPart): number {
  if (part.kind !== 'field') return TEXT;
  const own = 'HmsS'.indexOf(part.letter);
  if (own >= 0) return [HOUR, MINUTE, SECOND, FRACTION][own];
  return unitOf(part) === SECONDS_PER_DAY ? BY_DAY : unitOf(part) === 3600 ? BY_HOUR : BY_OFFSET;
}

export class PatternWriter {
  /** All instants within this many seconds of the wall clock give the same text. 0 if the text is finer. */
  readonly unitSeconds: number;
  readonly #pieces: Piece[] = [];
  readonly #countsInEra: boolean;

  private constructor(
    parts: readonly PatternPart[],
    private readonly zone: TimeZone,
  ) {
    this.unitSeconds = Math.min(SECONDS_PER_DAY, ...parts.map(unitOf));
    this.#countsInEra = hasEra(parts);
    for (const part of parts) {
      const kind = kindOf(part);
      const last = this.#pieces.at(-1);
      if (last && last.kind >= BY_DAY && (kind === last.kind || kind === TEXT)) last.parts.push(part);
      else this.#pieces.push(new Piece(kind, [part], part.kind === 'field' ? part.count : 0));
    }
  }

  /** Undefined for a pattern that is not valid, is very long, or names the zone. */
  static of(pattern: Value | undefined, zone: TimeZone): PatternWriter | undefined {
    const nested = typeof pattern === 'string' && pattern.length < 100 ? orNull(patternParts)(pattern, 'format') : null;
    const parts = nested && flattened(nested);
    const namesZone = parts?.some((part) => part.kind === 'field' && 'zv'.includes(part.letter));
    return parts && !namesZone ? new PatternWriter(parts, zone) : undefined;
  }

  #textOf(piece: Piece, key: number, seconds: number): DataView {
    const slot = key & (TEXT_SLOTS - 1);
    const known = piece.texts[slot];
    if (known && piece.keys[slot] === key) return known;
    piece.format ??= partsFormatterOf(piece.parts, this.#countsInEra);
    const text = piece.format(BigInt(seconds) * MICROS_PER_SECOND, this.zone);
    piece.keys[slot] = key;
    return (piece.texts[slot] = viewOfText(text));
  }

  /** `seconds` count from 1970, and `micros` are what is left of the last one. */
  write(out: TextBuilder, seconds: number, micros: number): void {
    const offset = this.zone.offsetAt(seconds);
    const day = Math.floor((seconds + offset) / SECONDS_PER_DAY) | 0;
    const time = (seconds + offset - day * SECONDS_PER_DAY) | 0;
    const hour = (time / 3600) | 0;
    for (const piece of this.#pieces) {
      const { kind, width } = piece;
      if (kind >= BY_DAY) {
        const text = this.#textOf(
          piece,
          kind === BY_DAY ? day : kind === BY_HOUR ? hour : kind === TEXT ? 0 : offset,
          seconds,
        );
        out.append(text, 0, text.byteLength);
      } else if (kind === FRACTION) writeDigits(out, Math.floor((micros * 1000) / POWERS_OF_TEN[9 - width]), width);
      else {
        const value = kind === HOUR ? hour : kind === MINUTE ? ((time / 60) | 0) % 60 : time % 60;
        if (width === 1 && value < 10) out.appendByte(0x30 + value);
        else {
          out.reserve(2).setUint16(out.size, digitPair(value));
          out.size += 2;
        }
      }
    }
  }
}

/** Larger counts of seconds may overflow a timestamp. */
const MAX_SECONDS = 9e12;

/** Formats counts of microseconds, or of seconds. Rows that share a day or an hour share an entry, if that is all that shows. */
export function formattedTimes(writer: PatternWriter, zone: TimeZone, countsPerSecond: number): VectorImplementation {
  const { unitSeconds } = writer;
  const limit = Math.min(2 ** 53, MAX_SECONDS * countsPerSecond);
  return ([vector], rowCount, context) => {
    const { values, nulls } = approximated(vector);
    const out = new TextBuilder(context, rowCount);
    const places = scratch.allocate(Int32Array, rowCount);
    const slotKeys = scratch.allocate(Float64Array, TEXT_SLOTS).fill(Number.NaN);
    const slotPlaces = scratch.allocate(Int32Array, TEXT_SLOTS);
    // The first entry is the NULL.
    out.endValue();
    for (let row = 0; row < rowCount; row++) {
      places[row] = 0;
      if (nulls?.[row]) continue;
      if (!(Math.abs(values[row]) < limit)) {
        context.leave(row);
        continue;
      }
      const seconds = Math.floor(values[row] / countsPerSecond);
      const key = unitSeconds === 0 ? row : Math.floor((seconds + zone.offsetAt(seconds)) / unitSeconds);
      const slot = key & (TEXT_SLOTS - 1);
      if (slotKeys[slot] !== key) {
        slotKeys[slot] = key;
        slotPlaces[slot] = out.length;
        writer.write(out, seconds, values[row] - seconds * countsPerSecond);
        out.endValue();
      }
      places[row] = slotPlaces[slot];
    }
    return indexedVector(out.finish(nulls && newFlags(out.length).fill(1, 0, 1)), places);
  };
}
