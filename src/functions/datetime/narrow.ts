// Generated code for timestamps, which in a loop are safe integers. Flooring a quotient of those is exact.
import { SECONDS_PER_DAY } from '../../core/calendar.js';
import type { Code } from '../../core/code.js';
import { integer, js } from '../../core/code.js';
import type { TimeZone } from '../../core/time-zone.js';
import { type Emitter, safeInteger } from '../code.js';

const DAY = integer(SECONDS_PER_DAY);

export function emitLocalSeconds(micros: Code, zone: TimeZone, emitter: Emitter): Code {
  const seconds = emitter.local(js`Math.floor(${micros} / 1e6)`);
  return zone.fixedOffset === 0
    ? seconds
    : emitter.local(js`${seconds} + ${emitter.constant(zone)}.offsetAt(${seconds})`);
}

export const emitDay = (micros: Code, zone: TimeZone, emitter: Emitter) =>
  js`Math.floor(${emitLocalSeconds(micros, zone, emitter)} / ${DAY})`;

export function emitMidnight(date: Code, zone: TimeZone, emitter: Emitter): Code {
  const local = emitter.local(js`${date} * ${DAY}`);
  const seconds = zone.fixedOffset === 0 ? local : js`(${local} - ${emitter.constant(zone)}.offsetOfLocal(${local}))`;
  return safeInteger(js`${seconds} * 1e6`, emitter);
}
