// Aggregates that run on the exact tier, with an accumulator per group.
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import { groupingKey, type Value } from '../../core/values.js';
import type { Accumulator } from '../../functions/definition.js';
import { aggregateFunction } from '../../functions/registry.js';
import { boundCall } from '../../logical/evaluate.js';
import { type AggregateCall, argumentsOf } from '../../logical/expression.js';

/** Takes the values of all the call's inputs, and applies its FILTER, its DISTINCT and its rule for NULLs. It does not keep the list. */
export type RowAccumulator = Readonly<{ add(inputs: Value[]): void; result(): Value }>;

export function accumulatorFactory(call: AggregateCall): () => RowAccumulator {
  const args = argumentsOf(call);
  const overload = aggregateFunction(call.name).overloads[call.overload];
  const create = overload.bind(boundCall(call, args));
  const count = args.length;
  const keyOf = (values: readonly Value[]) =>
    count === 1 && typeof values[0] !== 'object'
      ? values[0]
      : `${args.map(({ type }, i) => groupingKey(values[i], type))}`;
  return () => {
    const accumulator = create() as { add(...values: Value[]): void } & Accumulator;
    const seen = call.distinct ? new Set<Value>() : undefined;
    return {
      add(inputs) {
        if (call.filtered && inputs[count] !== true) return;
        if (!overload.seesNulls) for (let i = 0; i < count; i++) if (inputs[i] === null) return;
        if (seen && seen.size === seen.add(keyOf(inputs)).size) return;
        if (count === 1) accumulator.add(inputs[0]);
        else if (count === 2) accumulator.add(inputs[0], inputs[1]);
        else accumulator.add(...inputs.slice(0, count));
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
