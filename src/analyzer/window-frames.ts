// The frame of a window call.

import { SqlError } from '../core/errors.js';
import { INT, isAnsiInterval, isNumeric, isTimestamp, MAX_PRECISION, sameType, typeSql } from '../core/types.js';
import { comparatorOf } from '../core/values.js';
import type { Builder } from '../functions/definition.js';
import { constantValue, isFoldable } from '../logical/evaluate.js';
import type { Expr, Frame, SortKey } from '../logical/expression.js';
import { callTerm, type FrameBound, type Term, type WindowSpecification } from '../logical/syntax.js';

export type WrittenFrame = NonNullable<WindowSpecification['frame']>;

const mismatch = (problem: string, reason: string) => new SqlError(`DATATYPE_MISMATCH.${problem}`, reason);

export const defaultFrame = (isOrdered: boolean): WrittenFrame =>
  isOrdered
    ? { unit: 'range', start: { side: 'PRECEDING' }, end: 'CURRENT ROW' }
    : { unit: 'rows', start: { side: 'PRECEDING' }, end: { side: 'FOLLOWING' } };

/** The type of a RANGE's bounds. A decimal gets one more digit, so that the key plus an offset fits. */
const boundType = ({ type }: Expr) =>
  type.kind === 'decimal' ? { ...type, precision: Math.min(MAX_PRECISION, type.precision + 1) } : type;

/** The offset as it is added to the sort key. */
function rangeOffset(offset: Expr, { type }: Expr, { cast }: Builder<Expr>): Expr {
  const isInterval = isAnsiInterval(offset.type) || offset.type.kind === 'calendarInterval';
  if (
    !isInterval &&
    (type.kind === 'string' ||
      !(isNumeric(offset.type) || offset.type.kind === 'string' || offset.type.kind === 'void'))
  )
    throw mismatch(
      'SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE',
      'The offset of a RANGE must be a number or an interval, as must suit its sort key.',
    );
  if (isNumeric(type) && !isInterval) return cast(offset, type);
  const fits =
    type.kind === 'date'
      ? offset.type.kind === INT.kind ||
        offset.type.kind === 'yearMonthInterval' ||
        (offset.type.kind === 'dayTimeInterval' && offset.type.end === 'day')
      : isInterval && (isTimestamp(type) || type.kind === offset.type.kind);
  if (fits) return offset;
  throw mismatch(
    'RANGE_FRAME_INVALID_TYPE',
    `A RANGE over ${typeSql(type)} cannot have an offset of type ${typeSql(offset.type)}.`,
  );
}

/** The frame as a column's name shows it. Spark writes `2 PRECEDING` as `(- 2) FOLLOWING` when it casts the offset. */
export function frameAsNamed(
  { unit, start, end }: WrittenFrame,
  [key]: readonly SortKey[],
  resolve: (term: Term) => Expr,
): WrittenFrame {
  const named = (bound: FrameBound): FrameBound => {
    if (bound === 'CURRENT ROW' || !bound.offset || bound.side === 'FOLLOWING' || unit === 'rows') return bound;
    const isCast = isNumeric(key.expr.type) && !sameType(resolve(bound.offset).type, key.expr.type);
    return isCast ? { side: 'FOLLOWING', offset: callTerm('-', [bound.offset]) } : bound;
  };
  return { unit, start: named(start), end: named(end) };
}

/** `bounds` are the values at which a range with offsets starts and ends. */
export function resolveFrame(
  { unit, start, end }: WrittenFrame,
  orderBy: readonly SortKey[],
  resolve: (term: Term) => Expr,
  build: Builder<Expr>,
): { frame: Frame; bounds: Expr[] } {
  const bounds: Expr[] = [];
  const signedOffsets: Expr[] = [];
  const edge = (bound: FrameBound): Frame['start'] => {
    if (bound === 'CURRENT ROW') return 0;
    const sign = bound.side === 'PRECEDING' ? -1 : 1;
    if (!bound.offset) return sign * Number.POSITIVE_INFINITY;
    const written = resolve(bound.offset);
    if (!isFoldable(written))
      throw new SqlError('_LEGACY_ERROR_TEMP_0064', 'The offset of a frame must be a constant.');
    const offset = unit === 'rows' ? written : rangeOffset(written, orderBy[0].expr, build);
    if (unit === 'rows' && offset.type.kind !== 'int')
      throw mismatch('SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE', 'The offset of ROWS must be an INT.');
    signedOffsets.push(sign < 0 ? build.call('negative', offset) : offset);
    if (unit === 'rows') return sign * Number(constantValue(offset)) || 0;
    const [{ expr: key, ascending }] = orderBy;
    bounds.push(build.cast(build.call(sign > 0 === ascending ? '+' : '-', key, offset), boundType(key)));
    return 'value';
  };
  const hasOffset = [start, end].some((bound) => bound !== 'CURRENT ROW' && bound.offset);
  const isUnbounded = !hasOffset && start !== 'CURRENT ROW' && end !== 'CURRENT ROW';
  if (unit === 'range' && !isUnbounded && orderBy.length === 0)
    throw mismatch('RANGE_FRAME_WITHOUT_ORDER', 'A RANGE needs an ORDER BY.');
  if (unit === 'range' && hasOffset && orderBy.length > 1)
    throw mismatch('RANGE_FRAME_MULTI_ORDER', 'A RANGE with an offset needs exactly one sort key.');
  const frame = { unit, start: edge(start), end: edge(end) };
  if (frame.start === Number.POSITIVE_INFINITY || frame.end === Number.NEGATIVE_INFINITY)
    throw mismatch(
      'SPECIFIED_WINDOW_FRAME_INVALID_BOUND',
      'A frame cannot start at UNBOUNDED FOLLOWING or end at UNBOUNDED PRECEDING.',
    );
  if (signedOffsets.length === 2) checkOrder(signedOffsets[0], signedOffsets[1]);
  return { frame, bounds };
}

function checkOrder(start: Expr, end: Expr): void {
  if (start.type.kind !== end.type.kind)
    throw mismatch('SPECIFIED_WINDOW_FRAME_DIFF_TYPES', 'Both offsets of a frame must have one type.');
  const from = constantValue(start) ?? null;
  const to = constantValue(end) ?? null;
  if (from !== null && to !== null && comparatorOf(start.type)(from, to) > 0)
    throw mismatch('SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON', 'A frame cannot start after its end.');
}
