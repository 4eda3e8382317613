// Dates and timestamps as CAST reads and writes them.

import { dayOfMicros, floorMod, isValidDate, MICROS_PER_DAY, microsOfDay, toCivil, toEpochDay } from './calendar.js';
import { findTimeZone, type TimeZone } from './time-zone.js';
import { asBigint } from './values.js';

export const twoDigits = (value: number | bigint) => String(value).padStart(2, '0');

/** Spark's trimming for casts, which also drops control characters. */
export function trimAll(text: string): string {
  const isBlank = (index: number) => text.charCodeAt(index) <= 32 || text.charCodeAt(index) === 127;
  let start = 0;
  let end = text.length;
  while (start < end && isBlank(start)) start++;
  while (start < end && isBlank(end - 1)) end--;
  return text.slice(start, end);
}

export function formatDate(epochDay: number): string {
  const { year, month, day } = toCivil(epochDay);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${String(Math.abs(year)).padStart(4, '0')}-${twoDigits(month)}-${twoDigits(day)}`;
}

/** `.5` for half a second; nothing for none. */
export const formatFraction = (micros: number | bigint) => `.${String(micros).padStart(6, '0')}`.replace(/\.?0*$/, '');

export function formatLocalTimestamp(localMicros: bigint): string {
  const micros = Number(floorMod(localMicros, MICROS_PER_DAY));
  const seconds = Math.floor(micros / 1e6);
  const time = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].map(twoDigits).join(':');
  return `${formatDate(dayOfMicros(localMicros))} ${time}${formatFraction(micros % 1e6)}`;
}

function validDay(year: string, month = '1', day = '1'): number | undefined {
  if (!isValidDate(Number(year), Number(month), Number(day))) return undefined;
  const epochDay = toEpochDay(Number(year), Number(month), Number(day));
  return (epochDay | 0) === epochDay ? epochDay : undefined;
}

export function parseDate(text: string): number | undefined {
  const match = /^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?$/s.exec(trimAll(text));
  return match ? validDay(match[1], match[2], match[3]) : undefined;
}

export type TimestampParts = Readonly<{
  epochDay: number | undefined;
  microsOfDay: bigint;
  zone: TimeZone | undefined;
}>;

/** A time without a date has no `epochDay`. */
export function parseTimestampParts(input: string): TimestampParts | undefined {
  const text = trimAll(input);
  const date = /^([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](.+))?)?)?$/s.exec(text);
  const epochDay = date ? validDay(date[1], date[2], date[3]) : undefined;
  if (date ? epochDay === undefined : !/^(T|\d\d?:)/.test(text)) return undefined;
  const time = /^(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?(.*))?)?$/s.exec(
    date ? (date[4] ?? '0') : text.replace(/^T/, ''),
  );
  if (!time) return undefined;
  const [hours, minutes, seconds] = time.slice(1, 4).map((part) => Number(part ?? 0));
  const zone = time[5] ? findTimeZone(time[5].trim()) : undefined;
  if (hours > 23 || minutes > 59 || seconds > 59 || (time[5] && !zone)) return undefined;
  const fraction = Number((time[4] ?? '').slice(0, 6).padEnd(6, '0'));
  return { epochDay, microsOfDay: BigInt((hours * 3600 + minutes * 60 + seconds) * 1e6 + fraction), zone };
}

export function parseTimestamp(text: string, sessionZone: TimeZone): bigint | undefined {
  const parts = parseTimestampParts(text);
  if (!parts) return undefined;
  const zone = parts.zone ?? sessionZone;
  const epochDay = parts.epochDay ?? dayOfMicros(zone.toLocal(BigInt(Date.now()) * 1000n));
  const { expiry } = sessionZone;
  if (expiry && parts.epochDay === undefined)
    expiry.expiresAt = Math.min(expiry.expiresAt, Number(zone.fromLocal(microsOfDay(epochDay + 1)) / 1000n));
  return asBigint(zone.fromLocal(microsOfDay(epochDay) + parts.microsOfDay));
}

/** A zone in the text is ignored, as in Spark. */
export function parseLocalTimestamp(text: string): bigint | undefined {
  const parts = parseTimestampParts(text);
  return parts?.epochDay === undefined ? undefined : asBigint(microsOfDay(parts.epochDay) + parts.microsOfDay);
}
