// SET TIME ZONE.
import { SqlError } from '../core/errors.js';
import { SETTINGS } from '../core/settings.js';
import type { StatementContext } from '../engine/statement-context.js';
import { evaluateConstant } from '../logical/evaluate.js';
import type { Term } from '../logical/syntax.js';
import { constantIn } from './constants.js';
import type { Command } from './output.js';
import { set } from './settings.js';

const KEY = 'spark.sql.session.timeZone';
const MAX_OFFSET_SECONDS = 18 * 3600;

function zoneText(term: Term, context: StatementContext): string {
  const expr = constantIn(term, context);
  const value = expr && evaluateConstant(expr);
  if (typeof value === 'string') return value;
  const seconds = expr?.type.kind === 'dayTimeInterval' && value !== null ? Number(value) / 1e6 : Number.NaN;
  if (!Number.isInteger(seconds) || Math.abs(seconds) > MAX_OFFSET_SECONDS)
    throw new SqlError(
      'INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE',
      'A time zone is a name, or an interval of whole seconds within 18 hours.',
      term.span,
    );
  return (
    (seconds < 0 ? '-' : '+') + new Date(Math.abs(seconds) * 1000).toISOString().slice(11, seconds % 60 === 0 ? 16 : 19)
  );
}

export const setTimeZone: Command<'SetTimeZone'> = async ({ zone }, context) =>
  (await set({ kind: 'Set', key: KEY, value: zone ? zoneText(zone, context) : SETTINGS[KEY].initial() }, context)) ??
  undefined;
