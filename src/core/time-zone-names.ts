// The English names of time zones, for the pattern letters `z` and `v`. They are Java's, as in Spark.

import { SECONDS_PER_DAY } from './calendar.js';
import { findTimeZone, type TimeZone } from './time-zone.js';
import { LONG_NAMES_BY_ZONE, SHORT_NAMES_BY_ZONE, ZONES_BY_NAMES } from './zone-name-tables.js';

export type NameStyle = Readonly<{ isLong: boolean; isGeneric?: boolean }>;

const inverses = new Map<string, ReadonlyMap<string, string>>();

/** A table has lines of the form `key=a|b`. This finds the key by one of its items in lower case. */
function inverseOf(table: string): ReadonlyMap<string, string> {
  let inverse = inverses.get(table);
  if (!inverse) {
    const rows = table
      .trim()
      .split('\n')
      .map((line) => line.split('='));
    inverse = new Map(
      rows.flatMap(([key, items]) =>
        items
          .toLowerCase()
          .split('|')
          .map((item) => [item, key]),
      ),
    );
    inverses.set(table, inverse);
  }
  return inverse;
}

const MONTH_SECONDS = 30 * SECONDS_PER_DAY;
/** A few zones have kept daylight time through a winter or more, as in wars. */
const MAX_DAYLIGHT_MONTHS = 48;

/** Whether the clocks went forward before this instant, and go back after it. */
function isBetweenChanges(zone: TimeZone, epochSeconds: number): boolean {
  const offset = zone.offsetAt(epochSeconds);
  const monthStart = Math.floor(epochSeconds / MONTH_SECONDS) * MONTH_SECONDS;
  const isLowerToward = (direction: number) => {
    for (let months = 0; months <= MAX_DAYLIGHT_MONTHS; months++) {
      const other = zone.offsetAt(monthStart + (direction > 0 ? months + 1 : -months) * MONTH_SECONDS);
      if (other !== offset) return other < offset;
    }
    return false;
  };
  return isLowerToward(-1) && isLowerToward(1);
}

const longNameFormats = new Map<string, Intl.DateTimeFormat>();
/** Inside the range of JavaScript's Date. */
const MAX_SECONDS = 8e12;

/** Intl tells this only by the name that it gives. Where it has none, as before 1970, the offsets around must tell. */
function isDaylightTime(zone: TimeZone, epochSeconds: number): boolean {
  if (zone.fixedOffset !== undefined) return false;
  let format = longNameFormats.get(zone.id);
  if (!format) {
    format = new Intl.DateTimeFormat('en-US', { timeZone: zone.id, timeZoneName: 'long' });
    longNameFormats.set(zone.id, format);
  }
  const text = format.format(Math.max(-MAX_SECONDS, Math.min(epochSeconds, MAX_SECONDS)) * 1000);
  return text.includes('GMT') ? isBetweenChanges(zone, epochSeconds) : /Daylight|Summer|Irish Standard/.test(text);
}

/** A zone without names, such as a plain offset, goes by its id. */
export function zoneName(zone: TimeZone, epochSeconds: number, { isLong, isGeneric }: NameStyle): string {
  const names = inverseOf(ZONES_BY_NAMES).get(zone.id.toLowerCase())?.split('|');
  if (!names) return zone.id;
  const pair = isGeneric ? 2 : Number(isDaylightTime(zone, epochSeconds));
  return names[pair * 2 + Number(isLong)];
}

const MAX_NAME_LENGTH = 50;

/** The longest name with which `text` starts, in any case. As in Java, it stands for its zone in every season. */
export function zoneNamedAtStart(text: string, isLong: boolean): { zone: TimeZone; length: number } | undefined {
  const zonesByName = inverseOf(isLong ? LONG_NAMES_BY_ZONE : SHORT_NAMES_BY_ZONE);
  const start = text.slice(0, MAX_NAME_LENGTH).toLowerCase();
  for (let length = start.length; length > 0; length--) {
    const id = zonesByName.get(start.slice(0, length));
    const zone = id && findTimeZone(id);
    if (zone) return { zone, length };
  }
  return undefined;
}

/** The longest id of a region with which `text` starts, in any case. */
export function regionAtStart(text: string): { zone: TimeZone; length: number } | undefined {
  const written = /^[\w/+-]*/.exec(text.slice(0, MAX_NAME_LENGTH))![0];
  const isListed = (id: string) => inverseOf(ZONES_BY_NAMES).has(id.toLowerCase());
  for (let length = written.length; length > 0; length--) {
    const id = written.slice(0, length);
    const zone = isListed(id) && findTimeZone(id.toUpperCase());
    if (zone) return { zone, length };
  }
  return undefined;
}
