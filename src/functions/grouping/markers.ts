// The analyzer replaces these calls by what the grouping set of the row says.
import { SqlError } from '../../core/errors.js';
import { BIGINT, TINYINT } from '../../core/types.js';
import { ANY } from '../coercion.js';
import { defineScalar } from '../definition.js';

export function refuseGrouping(): never {
  throw new SqlError(
    'UNSUPPORTED_GROUPING_EXPRESSION',
    '`grouping` and `grouping_id` need GROUPING SETS, ROLLUP or CUBE.',
  );
}

export const grouping = defineScalar({
  name: 'grouping',
  doc: "1 if the row's grouping set leaves the expression out, and 0 if it groups by it.",
  params: [ANY],
  returns: TINYINT,
  nullable: 'never',
  bind: refuseGrouping,
  examples: { 'grouping(x) FROM VALUES 5 AS t(x) GROUP BY ROLLUP(x) HAVING x IS NULL': '1' },
});

export const groupingId = defineScalar({
  name: 'grouping_id',
  doc: 'The `grouping` of all grouping expressions as the bits of one number, with the first as the highest.',
  params: [],
  rest: ANY,
  returns: BIGINT,
  nullable: 'never',
  bind: refuseGrouping,
  examples: { 'grouping_id() FROM VALUES (5, 6) AS t(x, y) GROUP BY CUBE(x, y) HAVING x IS NULL AND y = 6': '2' },
});
