// Inline code for timestamps, which in a loop are safe integers. Flooring a quotient of those is exact.
import { addMonths, SECONDS_PER_DAY } from '../../core/calendar.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import type { TimeZone } from '../../core/time-zone.js';
import { findTimeZone } from '../../core/time-zone.js';
import type { Emitter } from '../code.js';
import { emitCall, safeInteger } from '../code.js';
import type { Argument } from '../definition.js';

export const DAY_MICROS = SECONDS_PER_DAY * 1e6;
const DAY = integer(SECONDS_PER_DAY);

const safeOrNaN = (micros: number) => (Math.abs(micros) < 2 ** 53 ? micros : Number.NaN);

/** What the zone's clocks show. NaN if that is no safe integer, as for the other helpers here. */
const localOf = (micros: number, zone: TimeZone) => safeOrNaN(micros + zone.offsetAt(Math.floor(micros / 1e6)) * 1e6);

function instantOf(localMicros: number, zone: TimeZone, preferredOffset?: number): number {
  if (!(Math.abs(localMicros) < 2 ** 53)) return Number.NaN;
  return safeOrNaN(localMicros - zone.offsetOfLocal(Math.floor(localMicros / 1e6), preferredOffset) * 1e6);
}

/** `shiftTimestamp` for safe integers. */
export function shiftedNarrow(micros: number, months: number, days: number, time: number, zone: TimeZone): number {
  if (months === 0 && days === 0) return micros + time;
  const offset = zone.offsetAt(Math.floor(micros / 1e6));
  const local = safeOrNaN(micros + offset * 1e6);
  const date = Math.floor(local / DAY_MICROS);
  const moved = (months === 0 ? date : addMonths(date, months)) + days;
  return instantOf(local + safeOrNaN((moved - date) * DAY_MICROS), zone, offset) + time;
}

/** Whole days of the duration move the wall clock, and the rest moves the instant. */
export function plusDuration(micros: number, duration: number, zone: TimeZone): number {
  const days = Math.trunc(duration / DAY_MICROS);
  return shiftedNarrow(micros, 0, days, duration - days * DAY_MICROS, zone);
}

export const emitLocal = (micros: Code, zone: TimeZone, emitter: Emitter) =>
  zone.fixedOffset === 0 ? micros : safeInteger(emitCall(emitter, localOf, micros, emitter.constant(zone)), emitter);

export const emitInstant = (local: Code, zone: TimeZone, emitter: Emitter) =>
  zone.fixedOffset === 0 ? local : safeInteger(emitCall(emitter, instantOf, local, emitter.constant(zone)), emitter);

export function emitLocalSeconds(micros: Code, zone: TimeZone, emitter: Emitter): Code {
  const seconds = emitter.local(js`Math.floor(${micros} / 1e6)`);
  return zone.fixedOffset === 0
    ? seconds
    : emitter.local(js`${seconds} + ${emitter.constant(zone)}.offsetAt(${seconds})`);
}

export const emitDay = (micros: Code, zone: TimeZone, emitter: Emitter) =>
  zone.fixedOffset === 0
    ? js`(Math.floor(${micros} / ${integer(DAY_MICROS)}) | 0)`
    : js`(Math.floor(${emitLocalSeconds(micros, zone, emitter)} / ${DAY}) | 0)`;

export function emitMidnight(date: Code, zone: TimeZone, emitter: Emitter): Code {
  const local = emitter.local(js`${date} * ${DAY}`);
  const seconds = zone.fixedOffset === 0 ? local : js`(${local} - ${emitter.constant(zone)}.offsetOfLocal(${local}))`;
  return safeInteger(js`${seconds} * 1e6`, emitter);
}

/** The zone that a constant argument names, if there is one. */
export const constantZone = ({ constant }: Argument) =>
  typeof constant === 'string' ? findTimeZone(constant) : undefined;

/** The days from 1900 to 2079, for which results are remembered once computed. */
const FIRST_DAY = -25_567;
const DAY_COUNT = 1 << 16;
const UNKNOWN = -(2 ** 31);

const dayTables = new WeakMap<object, Int32Array>();

/** Calls a function from a date to an INT, which works through the calendar, once for each day. */
export function emitByDay(date: Code, read: (date: number) => number, { constant, local }: Emitter): Code {
  if (!dayTables.has(read)) dayTables.set(read, new Int32Array(DAY_COUNT).fill(UNKNOWN));
  const table = constant(dayTables.get(read));
  const compute = constant(read);
  const value = local(date);
  const day = local(js`${value} - ${integer(FIRST_DAY)}`);
  return js`(${day} >>> 0 >= ${integer(DAY_COUNT)} ? ${compute}(${value}) : ${table}[${day}] !== ${integer(UNKNOWN)} ? ${table}[${day}] : (${table}[${day}] = ${compute}(${value})))`;
}
