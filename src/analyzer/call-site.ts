// The clock, seeds and settings, as functions get them.
import { dayOfMicros } from '../core/calendar.js';
import { timeZone } from '../core/time-zone.js';
import { BIGINT, DATE, TIMESTAMP } from '../core/types.js';
import type { CallSite } from '../functions/definition.js';
import { ownName } from '../logical/column-names.js';
import { type Expr, literal } from '../logical/expression.js';
import type { FunctionTerm } from '../logical/syntax.js';
import { type Context, zoneOf } from './context.js';
import { schemaOf } from './schema-text.js';

export const callSiteOf = (call: object, context: Context): CallSite<Expr> => ({
  now: () => ({ ...literal(context.startTime(), TIMESTAMP), isVolatile: true }),
  today: () => literal(dayOfMicros(timeZone(zoneOf(context)()).toLocal(context.startTime())), DATE),
  seed: () => ({ ...literal(context.seedFor(call), BIGINT), isVolatile: true }),
  parseSchema: schemaOf,
  argumentName(position) {
    const arg = (call as Partial<FunctionTerm>).args?.[position];
    return arg && (arg.kind === 'Field' ? arg.name : ownName(arg));
  },
  zone: () => context.settings.text('spark.sql.session.timeZone')!,
  database: context.database,
});
