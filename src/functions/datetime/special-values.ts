// The words that a constant may use for a date or a time: 'epoch', 'now', 'today', 'yesterday' and 'tomorrow'.
import { type DataType, INT } from '../../core/types.js';
import type { Builder, Occasion } from '../definition.js';

export const specialWordIn = (text: string) =>
  /^\s*(epoch|now|today|yesterday|tomorrow)\s*$/i.exec(text)?.[1].toLowerCase();

/** The word becomes the statement's clock, so that a cache never keeps yesterday's 'today'. */
export function specialValue<E>(
  word: string,
  type: DataType,
  { call, cast, literal }: Builder<E>,
  occasion: Occasion<E>,
): E {
  if (word === 'epoch') return literal(type.kind === 'date' ? 0 : 0n, type);
  if (word === 'now' && type.kind !== 'date') return cast(occasion.now(), type);
  const days = Number(word === 'tomorrow') - Number(word === 'yesterday');
  return cast(call('date_add', occasion.today(), literal(days, INT)), type);
}
