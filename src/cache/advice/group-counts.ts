// Guesses of how many groups some keys make. No answer depends on them.

import { isDatetime, isFloating, isIntegral, isTimestamp } from '../../core/types.js';
import type { Expr } from '../../logical/expression.js';
import { columnsIn, isCall } from '../../logical/expression.js';
import { microsOfGrain } from '../../optimizer/cache/time/grains.js';
import type { Reading } from '../../optimizer/cache/time/time-functions.js';
import { readingsOf } from '../../optimizer/cache/time/time-functions.js';
import type { Estimate } from '../../optimizer/estimates.js';

/** The values of one key among the rows of `input`. */
export function valueCountOf(key: Expr, input: Estimate): number {
  if (key.type.kind === 'boolean') return 2;
  const reading = readingsOf(key).at(-1);
  if (reading && reading.grain !== 'instant') return bucketCountOf(reading, input);
  const [, second] = key.inputs;
  if ((isCall(key, '%') || isCall(key, 'pmod')) && second.kind === 'Literal' && isIntegral(key.type))
    return Math.max(1, Math.abs(Number(second.value)));
  if (key.kind !== 'Column') return key.inputs.reduce((product, operand) => product * valueCountOf(operand, input), 1);
  const domain = input.domains.get(key.id);
  const rowCount = domain?.tableRows ?? input.rowCount;
  if (domain && (domain.range || domain.distinctCount < rowCount)) return domain.distinctCount;
  // Without statistics, what people group by is more often a category than a key.
  return isFloating(key.type) || isTimestamp(key.type) ? rowCount : Math.cbrt(rowCount);
}

/** Where nothing says how long a table's times span. */
const UNKNOWN_SPAN_DAYS = 365;

function bucketCountOf({ time, grain }: Reading, { domains }: Estimate): number {
  const columns = columnsIn([time]);
  const range = columns.length === 1 && isDatetime(columns[0].type) ? domains.get(columns[0].id)?.range : undefined;
  const unitMicros = range && columns[0].type.kind !== 'date' ? 1 : microsOfGrain('day');
  const span = range ? range[1] - range[0] : UNKNOWN_SPAN_DAYS;
  return Math.ceil((span * unitMicros) / microsOfGrain(grain)) + 1;
}

/** As if each of `rowCount` rows drew its keys independently. */
export function expectedGroupsOf(keys: readonly Expr[], input: Estimate, rowCount: number): number {
  const possible = keys.reduce((product, key) => product * valueCountOf(key, input), 1);
  const bounded = Math.min(Math.max(1, possible), Number.MAX_SAFE_INTEGER);
  return Math.max(1, -bounded * Math.expm1(-rowCount / bounded));
}
