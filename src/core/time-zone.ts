// Time zones, from the data that Node ships. "Local" microseconds are a wall-clock reading counted as if it were UTC.
import { MICROS_PER_SECOND, SECONDS_PER_DAY, secondsOf } from './calendar.js';
import { SqlError } from './errors.js';
import type { Expiry } from './expiry.js';

/** Inside the range of JavaScript's Date. */
const MAX_SECONDS = 8.6e12;
const MAX_REMEMBERED_DAYS = 100_000;

/** A table of this many days spans eleven years, and later days take the places of earlier ones. */
const DAY_SLOTS = 1 << 12;

/** What has been looked up for a zone. */
type Known = {
  /** By slot: a day, the second at which its offset changes or the day ends, and the offsets before and after that. */
  days: Float64Array | undefined;
  /** The start, end and offset of a stretch around the last instant that was asked for. It grows on times in order. */
  readonly span: Float64Array;
  readonly offsetsAtMidnight: Map<number, number>;
  readonly changes: Map<number, number>;
};

export class TimeZone {
  readonly fixedOffset: number | undefined;
  private readonly lookUp: (epochSeconds: number) => number;

  constructor(
    readonly id: string,
    offsets: number | ((epochSeconds: number) => number),
    private readonly known: Known = {
      days: undefined,
      span: new Float64Array(3),
      offsetsAtMidnight: new Map(),
      changes: new Map(),
    },
    /** Is moved to the next midnight when a time without a date is read in this zone. */
    readonly expiry?: Expiry,
  ) {
    this.fixedOffset = typeof offsets === 'number' ? offsets : undefined;
    this.lookUp = typeof offsets === 'number' ? () => offsets : offsets;
  }

  /** The same zone, for work whose results are kept until `expiry`. */
  notingIn(expiry: Expiry | undefined): TimeZone {
    return expiry === this.expiry ? this : new TimeZone(this.id, this.fixedOffset ?? this.lookUp, this.known, expiry);
  }

  /** Asking Intl is slow, so it is asked once per day, and finds the second of a change by bisection. */
  offsetAt(epochSeconds: number): number {
    if (this.fixedOffset !== undefined) return this.fixedOffset;
    const { span } = this.known;
    return epochSeconds >= span[0] && epochSeconds < span[1] ? span[2] | 0 : this.#offsetOutsideSpan(epochSeconds);
  }

  #offsetOutsideSpan(epochSeconds: number): number {
    const day = Math.floor(epochSeconds / SECONDS_PER_DAY);
    const days = (this.known.days ??= new Float64Array(DAY_SLOTS * 4).fill(Number.NaN));
    const at = (day & (DAY_SLOTS - 1)) * 4;
    if (days[at] !== day) this.#describe(day, days, at);
    const isBefore = epochSeconds < days[at + 1];
    const offset = days[isBefore ? at + 2 : at + 3];
    const start = isBefore ? day * SECONDS_PER_DAY : days[at + 1];
    const end = isBefore ? days[at + 1] : (day + 1) * SECONDS_PER_DAY;
    const { span } = this.known;
    const continuesSpan = offset === span[2] && (start === span[1] || end === span[0]);
    span[0] = continuesSpan ? Math.min(span[0], start) : start;
    span[1] = continuesSpan ? Math.max(span[1], end) : end;
    span[2] = offset;
    return offset | 0;
  }

  #describe(day: number, days: Float64Array, at: number): void {
    const before = this.#offsetAtMidnight(day);
    const after = this.#offsetAtMidnight(day + 1);
    const change = before === after ? (day + 1) * SECONDS_PER_DAY : this.#changeOn(day, before);
    days.set([day, change, before, after], at);
  }

  offsetSeconds(micros: bigint): number {
    return this.fixedOffset ?? this.offsetAt(secondsOf(micros));
  }

  /**
   * The offset to subtract from a wall-clock reading. As in java.time, a skipped time moves forward, and a repeated
   * one takes `preferred` if that fits it, and otherwise the earlier offset.
   */
  offsetOfLocal(localSeconds: number, preferred?: number): number {
    if (this.fixedOffset !== undefined) return this.fixedOffset;
    if (preferred !== undefined && this.offsetAt(localSeconds - preferred) === preferred) return preferred;
    const before = this.offsetAt(localSeconds - SECONDS_PER_DAY);
    const after = this.offsetAt(localSeconds - before);
    return after === before || this.offsetAt(localSeconds - after) !== after ? before : after;
  }

  toLocal(micros: bigint): bigint {
    return this.fixedOffset === 0 ? micros : micros + BigInt(this.offsetSeconds(micros)) * MICROS_PER_SECOND;
  }

  fromLocal(localMicros: bigint, preferredOffset?: number): bigint {
    if (this.fixedOffset === 0) return localMicros;
    return localMicros - BigInt(this.offsetOfLocal(secondsOf(localMicros), preferredOffset)) * MICROS_PER_SECOND;
  }

  #changeOn(day: number, before: number): number {
    let change = this.known.changes.get(day);
    if (change === undefined) {
      let unchanged = day * SECONDS_PER_DAY;
      for (change = unchanged + SECONDS_PER_DAY; change - unchanged > 1; ) {
        const middle = Math.floor((unchanged + change) / 2);
        if (this.lookUp(middle) === before) unchanged = middle;
        else change = middle;
      }
      this.known.changes.set(day, change);
    }
    return change;
  }

  #offsetAtMidnight(day: number): number {
    let offset = this.known.offsetsAtMidnight.get(day);
    if (offset === undefined) {
      if (this.known.offsetsAtMidnight.size > MAX_REMEMBERED_DAYS) this.known.offsetsAtMidnight.clear();
      offset = this.lookUp(day * SECONDS_PER_DAY);
      this.known.offsetsAtMidnight.set(day, offset);
    }
    return offset;
  }
}

function parseOffset(text: string): number | undefined {
  if (/^(Z|UTC?|GMT)$/.test(text)) return 0;
  const match = /^(?:UTC?|GMT)?([+-])(?!\d{3}$|\d{5}$)(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?$/.exec(text);
  if (!match) return undefined;
  const [hours, minutes, seconds] = match.slice(2).map((part) => Number(part ?? 0));
  const total = hours * 3600 + minutes * 60 + seconds;
  if (minutes > 59 || seconds > 59 || total > 18 * 3600) return undefined;
  return match[1] === '-' ? 0 - total : total;
}

/** Java's spelling: `GMT+3` is `GMT+03:00`, and `+00:00` is `Z`. */
function fixedZoneId(written: string, offset: number): string {
  const prefix = /^(UTC?|GMT)?/.exec(written)![0];
  if (offset === 0) return prefix || 'Z';
  const clock = new Date(Math.abs(offset) * 1000).toISOString().slice(11, offset % 60 === 0 ? 16 : 19);
  return `${prefix}${offset < 0 ? '-' : '+'}${clock}`;
}

/** Java's three-letter ids. */
const SHORT_IDS = new Map(
  `ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo AST=America/Anchorage
  BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai
  EAT=Africa/Addis_Ababa ECT=Europe/Paris IET=America/Indiana/Indianapolis IST=Asia/Kolkata JST=Asia/Tokyo
  MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi PNT=America/Phoenix PRT=America/Puerto_Rico
  PST=America/Los_Angeles SST=Pacific/Guadalcanal VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00`
    .split(/\s+/)
    .map((pair) => pair.split('=') as [string, string]),
);

function createZone(written: string): TimeZone | undefined {
  const id = SHORT_IDS.get(written) ?? written;
  const fixed = parseOffset(id);
  if (fixed !== undefined) return new TimeZone(fixedZoneId(id, fixed), fixed);
  // Intl ignores case, but Java does not.
  if (!/^[A-Z]/.test(id)) return undefined;
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: id, timeZoneName: 'longOffset' });
    return new TimeZone(id, (seconds) => {
      const text = format.format(Math.max(-MAX_SECONDS, Math.min(seconds, MAX_SECONDS)) * 1000);
      return parseOffset(text.slice(text.indexOf('GMT')))!;
    });
  } catch {
    return undefined;
  }
}

export const UTC = new TimeZone('UTC', 0);

const zones = new Map<string, TimeZone>();

export function findTimeZone(id: string): TimeZone | undefined {
  const zone = zones.get(id) ?? createZone(id);
  if (zone) zones.set(id, zone);
  return zone;
}

export function timeZone(id: string): TimeZone {
  const zone = findTimeZone(id);
  if (!zone)
    throw new SqlError(
      'INVALID_TIMEZONE',
      `'${id}' is not a time zone. Use a region such as 'Europe/Paris' or an offset such as '+01:00'.`,
    );
  return zone;
}
