// The moments at which a zone's clocks are set, which are where reasoning about buckets of time can go wrong.
import { MICROS_PER_SECOND, SECONDS_PER_DAY, secondsOf, toEpochDay } from '../../../core/calendar.js';
import type { TimeZone } from '../../../core/time-zone.js';
import { timeZone } from '../../../core/time-zone.js';
import type { Grain } from './grains.js';
import { bucketStart, isWholeDays } from './grains.js';

/** The offsets before and after the instant `at`. All are microseconds. */
export type ClockChange = Readonly<{ at: bigint; before: bigint; after: bigint }>;

/** No offset in the time zone database was in force for a shorter time. */
const STEP_SECONDS = 6 * SECONDS_PER_DAY;
/** No clock was set before the first, and after the last the rules only repeat. */
const FIRST_YEAR = 1840;
const LAST_YEAR = 2040;

const microsOf = (seconds: number) => BigInt(seconds) * MICROS_PER_SECOND;

function changesBetween(zone: TimeZone, startSeconds: number, endSeconds: number): ClockChange[] {
  const changes: ClockChange[] = [];
  let unchanged = startSeconds;
  while (zone.fixedOffset === undefined && unchanged < endSeconds) {
    const before = zone.offsetAt(unchanged);
    let next = Math.min(unchanged + STEP_SECONDS, endSeconds);
    if (zone.offsetAt(next) !== before) {
      while (next - unchanged > 1) {
        const middle = Math.floor((unchanged + next) / 2);
        if (zone.offsetAt(middle) === before) unchanged = middle;
        else next = middle;
      }
      changes.push({ at: microsOf(next), before: microsOf(before), after: microsOf(zone.offsetAt(next)) });
    }
    unchanged = next;
  }
  return changes;
}

/** Those within two days, since no clock has ever moved by more than one. */
export const changesNear = (zone: TimeZone, micros: bigint) =>
  changesBetween(zone, secondsOf(micros) - 2 * SECONDS_PER_DAY, secondsOf(micros) + 2 * SECONDS_PER_DAY);

const gapsByZone = new Map<string, readonly ClockChange[]>();

/** The changes that skip some readings of the wall clock. */
function gapsOf(zoneId: string): readonly ClockChange[] {
  let gaps = gapsByZone.get(zoneId);
  if (!gaps) {
    const [start, end] = [FIRST_YEAR, LAST_YEAR].map((year) => toEpochDay(year, 1, 1) * SECONDS_PER_DAY);
    gaps = changesBetween(timeZone(zoneId), start, end).filter(({ before, after }) => after > before);
    gapsByZone.set(zoneId, gaps);
  }
  return gaps;
}

/**
 * Whether the start of every bucket of `grain`, made an instant, stays in its bucket of `wanted`. A skipped time moves
 * forward by the length of the gap. In the Chatham Islands 02:45 is followed by 03:45, so the hour of 03:50 starts at 04:00.
 */
export function startsStayWithin(zoneId: string, grain: Grain, wanted: Grain): boolean {
  return gapsOf(zoneId).every(({ at, before, after }) => {
    const lastSkipped = bucketStart(at + after - 1n, grain);
    if (lastSkipped < at + before) return true;
    const firstSkipped = bucketStart(at + before - 1n, grain, 1);
    return bucketStart(firstSkipped, wanted) === bucketStart(lastSkipped + after - before, wanted);
  });
}

/** The same for the buckets that hold an instant. One that is skipped whole holds none. */
export function truncationStaysWithin(zoneId: string, grain: Grain, wanted: Grain): boolean {
  if (isWholeDays(grain)) return true;
  return gapsOf(zoneId).every(({ at, before, after }) => {
    const start = bucketStart(at + after, grain);
    const isSkipped = start >= at + before && start < at + after;
    return !isSkipped || bucketStart(start, wanted) === bucketStart(start + after - before, wanted);
  });
}
