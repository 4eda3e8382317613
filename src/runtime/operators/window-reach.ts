// How far window calls look from a row, and how those that build on all earlier rows go on after a cut.
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import { isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { aggregateFunction, findFunction } from '../../functions/registry.js';
import { call as callOf } from '../../logical/build.js';
import { type AggregateCall, newColumn, type WindowCall } from '../../logical/expression.js';
import { accumulatorFactory } from './accumulators.js';

/** In rows. With `needsPeers`, rows that tie must not be parted. */
export type Reach = Readonly<{ preceding: number; following: number; needsPeers: boolean }>;

const NUMBERINGS = ['row_number', 'rank', 'dense_rank'];

const isAggregate = ({ name }: WindowCall) => findFunction(name)!.kind === 'aggregate';

/** Sums of doubles are not, since adding in another order changes them. */
export const isCumulative = (call: WindowCall) =>
  NUMBERINGS.includes(call.name) ||
  (call.frame.start === Number.NEGATIVE_INFINITY &&
    call.frame.end === 0 &&
    isAggregate(call) &&
    aggregateFunction(call.name).rollup !== undefined &&
    (!isFloating(call.type) || ['min', 'max'].includes(call.name)));

const isBounded = (call: WindowCall) =>
  call.frame.unit === 'rows' &&
  [call.frame.start, call.frame.end].every(Number.isFinite) &&
  (isAggregate(call) || (['lag', 'lead'].includes(call.name) && !call.ignoreNulls));

/** Undefined if a call may need its whole partition. */
export function reachOf(calls: readonly WindowCall[]): Reach | undefined {
  const [cumulative, others] = [calls.filter(isCumulative), calls.filter((call) => !isCumulative(call))];
  if (!others.every(isBounded)) return undefined;
  const offsets = [0, ...others.flatMap(({ frame }) => [frame.start, frame.end] as number[])];
  return {
    preceding: -Math.min(...offsets),
    following: Math.max(...offsets),
    needsPeers: cumulative.some(({ name, frame }) => name.endsWith('rank') || frame.unit === 'range'),
  };
}

/** `results` were computed as if their partition began with them. It had `rowCount` rows before, the last with `last`. */
export function continued(call: WindowCall, results: Vector, last: Value, rowCount: number): Vector {
  const read = readerOf(results, call.type);
  const mapped = (map: (value: Value) => Value) =>
    vectorOf(
      Array.from({ length: results.length }, (_, row) => map(read(row))),
      call.type,
    );
  if (!isAggregate(call))
    return mapped((value) => (value as number) + (call.name === 'dense_rank' ? (last as number) : rowCount));
  const create = accumulatorFactory(callOf(aggregateFunction(call.name).rollup!, newColumn(call)) as AggregateCall);
  return mapped((value) => {
    const merger = create();
    merger.add([last]);
    merger.add([value]);
    return merger.result();
  });
}
