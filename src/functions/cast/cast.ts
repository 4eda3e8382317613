// CAST and TRY_CAST. The target is the call's own type, which whoever builds the call sets.

import { integer, js } from '../../core/code.js';
import { asDecimal } from '../../core/decimal.js';
import { isFloating, isIntegral, isNumeric, isTimestamp } from '../../core/types.js';
import { ANY } from '../coercion.js';
import { emitDay, emitMidnight } from '../datetime/narrow.js';
import { clockOf } from '../datetime/parameters.js';
import { defineScalar, firstType, type ScalarOverload } from '../definition.js';
import { emitInRange, emitRescale } from '../ranges.js';
import { emitDigits } from '../string/row-text.js';
import { converterOf } from './converters.js';
import { castNeverFails } from './rules.js';

const MAX_EXACT_SCALE = 15;

const emit: ScalarOverload['emit'] = ([{ value }], emitter, { args: [{ type: from }], type: to, zone }) => {
  if (from.kind === 'date' && isTimestamp(to)) return emitMidnight(value, clockOf(to, zone), emitter);
  if (isTimestamp(from) && to.kind === 'date') return emitDay(value, clockOf(from, zone), emitter);
  if (isIntegral(from) && to.kind === 'string') return emitDigits(value, emitter);
  if (!isNumeric(from) || !isNumeric(to)) return undefined;
  if (isFloating(from)) return to.kind === 'double' ? value : undefined;
  const { scale } = asDecimal(from);
  if (scale > MAX_EXACT_SCALE) return undefined;
  // Adding 0 turns the -0 of an integer product into 0.
  if (isFloating(to)) return to.kind === 'double' ? js`${value} / ${integer(10 ** scale)} + 0` : undefined;
  if (isIntegral(to)) return scale > 0 ? undefined : castNeverFails(from, to) ? value : emitInRange(value, to, emitter);
  const rescaled = emitRescale(value, scale, asDecimal(to).scale, emitter);
  return rescaled && (castNeverFails(from, to) ? rescaled : emitInRange(rescaled, to, emitter));
};

export const cast = defineScalar({
  name: 'cast',
  doc: 'Converts a value to a type, and fails when that is not possible. Also written `value::type`.',
  params: [ANY],
  returns: firstType,
  neverFails: ({ args, type }) => castNeverFails(args[0].type, type),
  bind: ({ args, type, zone }) => converterOf(args[0].type, type, zone),
  emit,
  examples: { "cast('12' AS INT)": '12', 'cast(2.567 AS DECIMAL(4, 2))': '2.57', 'cast(-1.9 AS INT)': '-1' },
});

export const tryCast = defineScalar({
  name: 'try_cast',
  doc: 'Converts a value to a type, and gives NULL when that is not possible.',
  params: [ANY],
  returns: firstType,
  neverFails: true,
  bind: ({ args, type, zone }) => converterOf(args[0].type, type, zone, true),
  emit,
  examples: { "try_cast('n/a' AS INT)": 'NULL', 'try_cast(300 AS TINYINT)': 'NULL' },
});
