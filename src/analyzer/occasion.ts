// The clock, seeds and settings, as functions get them.
import { dayOfMicros } from '../core/calendar.js';
import { timeZone } from '../core/time-zone.js';
import { BIGINT, DATE, TIMESTAMP } from '../core/types.js';
import type { Occasion } from '../functions/definition.js';
import { type Expr, literal } from '../logical/expression.js';
import { parseSchema } from '../parser/parse.js';
import { type Context, zoneOf } from './context.js';

export const occasionOf = (call: object, context: Context): Occasion<Expr> => ({
  now: () => ({ ...literal(context.startTime, TIMESTAMP), isVolatile: true }),
  today: () => literal(dayOfMicros(timeZone(zoneOf(context)()).toLocal(context.startTime)), DATE),
  seed: () => ({ ...literal(context.seedFor(call), BIGINT), isVolatile: true }),
  parseSchema,
  setting: (name) => context.settings.text(name),
});
