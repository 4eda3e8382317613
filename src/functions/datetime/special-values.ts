// The words that a constant may use for a date or a time: 'epoch', 'now', 'today', 'yesterday' and 'tomorrow'.
import { findTimeZone } from '../../core/time-zone.js';
import { type DataType, INT } from '../../core/types.js';
import type { Builder, CallSite } from '../definition.js';

/** A time zone may follow any word but 'now', and Spark ignores it. */
export function specialWordIn(text: string): string | undefined {
  const [, word, zone] = /^(epoch|now$|today|yesterday|tomorrow)(?:[ \t]+(.+))?$/i.exec(text.trim()) ?? [];
  return zone === undefined || findTimeZone(zone) ? word?.toLowerCase() : undefined;
}

/** The word becomes the statement's clock, so that a cache never keeps yesterday's 'today'. */
export function specialValue<E>(
  word: string,
  type: DataType,
  { call, cast, literal }: Builder<E>,
  site: CallSite<E>,
): E {
  if (word === 'epoch') return literal(type.kind === 'date' ? 0 : 0n, type);
  if (word === 'now' && type.kind !== 'date') return cast(site.now(), type);
  const days = Number(word === 'tomorrow') - Number(word === 'yesterday');
  return cast(call('date_add', site.today(), literal(days, INT)), type);
}
