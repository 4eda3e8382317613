// Aggregates on the exact tier, with an accumulator for each group. Some window frames use them, and so does every
// aggregation when kernels are turned off.

import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import { groupingKey, type Value } from '../../core/values.js';
import { aggregateFunction } from '../../functions/registry.js';
import { rollupOf } from '../../logical/aggregates.js';
import { boundCall } from '../../logical/evaluate.js';
import { type AggregateCall, argumentsOf, newColumn } from '../../logical/expression.js';
import type { GroupedState } from './state.js';

/** Takes the values of all the call's inputs, and applies its FILTER, its DISTINCT and its rule for NULLs. It does not keep the list. */
export type RowAccumulator = Readonly<{ add(inputs: Value[]): void; remove?(inputs: Value[]): void; result(): Value }>;

export function accumulatorFactory(call: AggregateCall): () => RowAccumulator {
  const args = argumentsOf(call);
  const overload = aggregateFunction(call.name).overloads[call.overload];
  const create = overload.bind(boundCall(call, args));
  const count = args.length;
  const keyOf = (values: readonly Value[]) =>
    count === 1 && typeof values[0] !== 'object'
      ? values[0]
      : `${args.map(({ type }, i) => groupingKey(values[i], type))}`;
  const isSkipped = (inputs: readonly Value[]) =>
    (call.filtered && inputs[count] !== true) || (!overload.seesNulls && inputs.includes(null));
  return () => {
    const { add, remove, result } = create();
    const seen = call.distinct ? new Set<Value>() : undefined;
    return {
      add(inputs) {
        if (isSkipped(inputs) || (seen && seen.size === seen.add(keyOf(inputs)).size)) return;
        add(...(inputs.slice(0, count) as never[]));
      },
      // Only windows remove rows, and they take neither FILTER nor DISTINCT.
      remove: remove && ((inputs) => isSkipped(inputs) || remove(...(inputs as never[]))),
      result,
    };
  };
}

/** Merges two results of an aggregate that has a `rollup`. */
export function mergerOf(call: AggregateCall): (first: Value, second: Value) => Value {
  const create = accumulatorFactory(rollupOf(call, newColumn(call)));
  return (first, second) => {
    const merger = create();
    merger.add([first]);
    merger.add([second]);
    return merger.result();
  };
}

export class AccumulatedState implements GroupedState {
  /** The size of values on the heap is not known. */
  readonly byteSize = 0;
  readonly #create: () => RowAccumulator;
  readonly #groups: RowAccumulator[] = [];

  constructor(private readonly call: AggregateCall) {
    this.#create = accumulatorFactory(call);
  }

  add(inputs: readonly Vector[], groups: Int32Array): void {
    const readers = this.call.inputs.map((expr, i) =>
      expr.kind === 'Literal' ? () => expr.value : readerOf(inputs[i], expr.type),
    );
    const values: Value[] = readers.map(() => null);
    for (let row = 0; row < groups.length; row++) {
      for (let i = 0; i < readers.length; i++) values[i] = readers[i](row);
      (this.#groups[groups[row]] ??= this.#create()).add(values);
    }
  }

  result(groupCount: number): FlatVector {
    return vectorOf(
      Array.from({ length: groupCount }, (_, group) => (this.#groups[group] ?? this.#create()).result()),
      this.call.type,
    );
  }
}
