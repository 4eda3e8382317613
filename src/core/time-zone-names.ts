// The English names of time zones, for the pattern letters `z` and `v`.
import { findTimeZone, type TimeZone } from './time-zone.js';

type NameStyle = 'short' | 'long' | 'shortGeneric' | 'longGeneric';

/** Each variety of English abbreviates only the zones near it. */
const LOCALES = ['en-US', 'en-GB', 'en-IN', 'en-AU'];
const formats = new Map<string, Intl.DateTimeFormat>();

function localName(locale: string, { id }: TimeZone, epochSeconds: number, style: NameStyle): string {
  const key = `${locale} ${id} ${style}`;
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(locale, { timeZone: id, timeZoneName: style }));
  // Intl has no names before 1970.
  const parts = formats.get(key)!.formatToParts(Math.max(0, Math.min(epochSeconds, 8e12)) * 1000);
  return parts.find(({ type }) => type === 'timeZoneName')!.value;
}

export function zoneName(zone: TimeZone, epochSeconds: number, style: NameStyle): string {
  if (zone.fixedOffset !== undefined && zone.id !== 'UTC') return zone.id;
  if (style.startsWith('long')) return localName(LOCALES[0], zone, epochSeconds, style);
  for (const locale of LOCALES) {
    const name = localName(locale, zone, epochSeconds, style);
    if (/^[A-Z]+$/.test(name)) return name;
  }
  const long = localName(LOCALES[0], zone, epochSeconds, 'long');
  return long.startsWith('GMT') ? long : long.replace(/[^A-Z]/g, '');
}

/** As in Java, a name stands for its region, whichever season it names. */
const NAMES_BY_REGION = {
  'America/Los_Angeles': 'PST|PDT|PT|Pacific Standard Time|Pacific Daylight Time|Pacific Time',
  'America/Denver': 'MST|MDT|MT|Mountain Standard Time|Mountain Daylight Time|Mountain Time',
  'America/Chicago': 'CST|CDT|CT|Central Standard Time|Central Daylight Time|Central Time',
  'America/New_York': 'EST|EDT|ET|Eastern Standard Time|Eastern Daylight Time|Eastern Time',
  'Europe/London': 'BST|British Summer Time',
  'Europe/Paris': 'CET|CEST|Central European Standard Time|Central European Summer Time|Central European Time',
  'Europe/Bucharest': 'EET|EEST|Eastern European Standard Time|Eastern European Summer Time',
  'Asia/Tokyo': 'JST|Japan Standard Time',
  'Australia/Sydney': 'AEST|AEDT|Australian Eastern Standard Time|Australian Eastern Daylight Time',
  UTC: 'Coordinated Universal Time|Greenwich Mean Time',
};

const regionsByName = new Map(
  Object.entries(NAMES_BY_REGION).flatMap(([region, names]) =>
    names.split('|').map((name) => [name.toLowerCase(), region]),
  ),
);

/** A regular expression for the names of several words. */
export const ZONE_NAME_SOURCE = [...regionsByName.keys()].filter((name) => name.includes(' ')).join('|');

export function zoneNamed(name: string): TimeZone | undefined {
  const region = regionsByName.get(name.toLowerCase());
  return region === undefined ? undefined : findTimeZone(region);
}
