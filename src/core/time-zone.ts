// Time zones, from the data that Node ships. "Local" microseconds are a wall-clock reading counted as if it were UTC.
import { floorDiv, MICROS_PER_DAY, MICROS_PER_SECOND } from './calendar.js';
import { SqlError } from './errors.js';

const SECONDS_PER_DAY = 86_400;
/** Inside the range of JavaScript's Date. */
const MAX_SECONDS = 8.6e12;
const MAX_REMEMBERED_DAYS = 100_000;

export class TimeZone {
  readonly #offsetsAtMidnight = new Map<number, number>();

  constructor(
    readonly id: string,
    private readonly lookUp: (epochSeconds: number) => number,
  ) {}

  /** Asking Intl is slow, so it is asked once per day, and per instant only on days when the offset changes. */
  offsetSeconds(micros: bigint): number {
    const seconds = Number(floorDiv(micros, MICROS_PER_SECOND));
    const day = Math.floor(seconds / SECONDS_PER_DAY);
    const offset = this.#offsetAtMidnight(day);
    return offset === this.#offsetAtMidnight(day + 1) ? offset : this.lookUp(seconds);
  }

  toLocal(micros: bigint): bigint {
    return micros + BigInt(this.offsetSeconds(micros)) * MICROS_PER_SECOND;
  }

  /** As in java.time: a repeated hour takes the earlier offset, and a skipped time moves forward. */
  fromLocal(localMicros: bigint): bigint {
    const before = this.offsetSeconds(localMicros - MICROS_PER_DAY);
    const early = localMicros - BigInt(before) * MICROS_PER_SECOND;
    const after = this.offsetSeconds(early);
    if (after === before) return early;
    const late = localMicros - BigInt(after) * MICROS_PER_SECOND;
    return this.offsetSeconds(late) === after ? late : early;
  }

  #offsetAtMidnight(day: number): number {
    let offset = this.#offsetsAtMidnight.get(day);
    if (offset === undefined) {
      if (this.#offsetsAtMidnight.size > MAX_REMEMBERED_DAYS) this.#offsetsAtMidnight.clear();
      offset = this.lookUp(day * SECONDS_PER_DAY);
      this.#offsetsAtMidnight.set(day, offset);
    }
    return offset;
  }
}

function parseOffset(text: string): number | undefined {
  if (/^(Z|UTC?|GMT)$/.test(text)) return 0;
  const match = /^(?:UTC?|GMT)?([+-])(\d\d?)(?::?(\d\d?)(?::?(\d\d))?)?$/.exec(text);
  if (!match) return undefined;
  const [hours, minutes, seconds] = match.slice(2).map((part) => Number(part ?? 0));
  const total = hours * 3600 + minutes * 60 + seconds;
  if (minutes > 59 || seconds > 59 || total > 18 * 3600) return undefined;
  return match[1] === '-' ? 0 - total : total;
}

function createZone(id: string): TimeZone | undefined {
  const fixed = parseOffset(id);
  if (fixed !== undefined) return new TimeZone(id, () => fixed);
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
