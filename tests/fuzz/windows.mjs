// Random window calls whose results do not depend on how ties are broken.
import { drawAggregate, fillForm } from './expressions.mjs';

export const drawDirection = (random) => `${random.pick(['ASC', 'DESC'])} NULLS ${random.pick(['FIRST', 'LAST'])}`;

const BOUNDS = [
  'UNBOUNDED PRECEDING',
  '3 PRECEDING',
  '1 PRECEDING',
  'CURRENT ROW',
  '1 FOLLOWING',
  '2 FOLLOWING',
  'UNBOUNDED FOLLOWING',
];

function drawFrame(random, unit) {
  const start = random.below(BOUNDS.length - 1);
  const first = Math.max(start, 1);
  return `${unit} BETWEEN ${BOUNDS[start]} AND ${BOUNDS[first + random.below(BOUNDS.length - first)]}`;
}

function over({ random, columns }, keys, frame = '') {
  const partition = random.some(columns, 0.25).map(({ sql }) => sql);
  const order = keys.map((key) => `${key} ${drawDirection(random)}`);
  return `OVER (${partition.length > 0 ? `PARTITION BY ${partition}` : ''} ${order.length > 0 ? `ORDER BY ${order}` : ''} ${frame})`;
}

/** Peers get the same value. */
export function drawPeerWindow(scope, kind) {
  const { random, columns } = scope;
  const keys = random.times(1 + random.below(2), () => random.pick(columns).sql);
  if (kind === 'int' && random.chance(0.4)) return `${random.pick(['rank', 'dense_rank'])}() ${over(scope, keys)}`;
  const call = drawAggregate(scope, kind, { isWindow: true });
  const number = columns.find((column) => column.kind === 'int');
  if (number && random.chance(0.4)) return `${call} ${over(scope, [`${number.sql} % 50`], drawFrame(random, 'RANGE'))}`;
  return `${call} ${over(scope, random.chance(0.4) ? [] : keys)}`;
}

/** Orders by all columns, so only equal rows tie. Two such calls in one SELECT could still pair their values either way. */
export function drawRowWindow(scope, kind) {
  const { random, columns } = scope;
  const keys = random.shuffled(columns).map(({ sql }) => sql);
  const fill = (form) => fillForm(scope, form, kind, 0);
  if (kind === 'int' && random.chance(0.4)) return `${fill('[[row_number()|ntile(3)]]')} ${over(scope, keys)}`;
  if (random.chance(0.3)) return `${fill('[[lag|lead]]({same}, [[0|1|2]])')} ${over(scope, keys)}`;
  const call = random.chance(0.4)
    ? fill('[[first_value({same})|last_value({same})|nth_value({same}, 2)]]')
    : drawAggregate(scope, kind, { isWindow: true });
  return `${call} ${over(scope, keys, drawFrame(random, 'ROWS'))}`;
}
