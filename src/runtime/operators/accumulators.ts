// Aggregates that run on the exact tier, with an accumulator per group.
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import { groupingKey, type Value } from '../../core/values.js';
import type { Accumulator } from '../../functions/definition.js';
import { aggregateFunction } from '../../functions/registry.js';
import { boundCall } from '../../logical/evaluate.js';
import { type AggregateCall, argumentsOf } from '../../logical/expression.js';

/** Takes the values of all the call's inputs, and applies its FILTER, its DISTINCT and its rule for NULLs. */
export type RowAccumulator = Readonly<{ add(inputs: Value[]): void; result(): Value }>;

export function accumulatorFactory(call: AggregateCall): () => RowAccumulator {
  const args = argumentsOf(call);
  const overload = aggregateFunction(call.name).overloads[call.overload];
  const create = overload.bind(boundCall(call, args));
  return () => {
    const accumulator: Accumulator = create();
    const seen = call.distinct ? new Set<string>() : undefined;
    return {
      add(inputs) {
        const values = call.filtered ? inputs.slice(0, -1) : inputs;
        if ((call.filtered && inputs.at(-1) !== true) || (!overload.seesNulls && values.includes(null))) return;
        if (seen && seen.size === seen.add(`${values.map((value, i) => groupingKey(value, args[i].type))}`).size)
          return;
        accumulator.add(...(values as never[]));
      },
      result: () => accumulator.result(),
    };
  };
}

export class AccumulatedAggregate {
  readonly #create: () => RowAccumulator;
  readonly #groups: RowAccumulator[] = [];

  constructor(private readonly call: AggregateCall) {
    this.#create = accumulatorFactory(call);
  }

  update(inputs: readonly Vector[], groups: Int32Array): void {
    const readers = inputs.map((input, i) => readerOf(input, this.call.inputs[i].type));
    for (let row = 0; row < groups.length; row++)
      (this.#groups[groups[row]] ??= this.#create()).add(readers.map((read) => read(row)));
  }

  result(groupCount: number): FlatVector {
    return vectorOf(
      Array.from({ length: groupCount }, (_, group) => (this.#groups[group] ?? this.#create()).result()),
      this.call.type,
    );
  }
}
