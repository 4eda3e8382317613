// Aggregates that run on the exact tier, with an accumulator per group.

import { flatten } from '../../columnar/select.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import { baseOf, type FlatVector, type NumberVector, type Vector } from '../../columnar/vector.js';
import { compile, integer, joined, js } from '../../core/code.js';
import { isFloating } from '../../core/types.js';
import { groupingKey, type Value } from '../../core/values.js';
import type { Accumulator } from '../../functions/definition.js';
import { aggregateFunction } from '../../functions/registry.js';
import { call as callOf } from '../../logical/build.js';
import { boundCall } from '../../logical/evaluate.js';
import { type AggregateCall, argumentsOf, type Expr, newColumn } from '../../logical/expression.js';

/** Takes the values of all the call's inputs, and applies its FILTER, its DISTINCT and its rule for NULLs. It does not keep the list. */
export type RowAccumulator = Readonly<{ add(inputs: Value[]): void; result(): Value; plain: Accumulator }>;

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
      plain: accumulator,
    };
  };
}

/** Merges two results of an aggregate that has a `rollup`. */
export function mergerOf(call: AggregateCall): (first: Value, second: Value) => Value {
  const create = accumulatorFactory(callOf(aggregateFunction(call.name).rollup!, newColumn(call)) as AggregateCall);
  return (first, second) => {
    const merger = create();
    merger.add([first]);
    merger.add([second]);
    return merger.result();
  };
}

type Loop = (
  inputs: readonly unknown[],
  groups: Int32Array,
  accumulators: (RowAccumulator | undefined)[],
  create: () => RowAccumulator,
) => void;

/** For inputs that are constants, or arrays of values without NULLs. Each function gets its own loop, which can inline its `add`. */
function plainLoop({ name, overload, inputs }: AggregateCall, lanes: readonly unknown[]): Loop {
  const args = inputs.map((input, j) =>
    input.kind === 'Literal' ? js`input${integer(j)}` : js`input${integer(j)}[row]`,
  );
  const source = js`function (inputs, groups, accumulators, create) {
    ${inputs.map((_, j) => js`const input${integer(j)} = inputs[${integer(j)}];`)}
    for (let row = 0; row < groups.length; row++) (accumulators[groups[row]] ??= create()).plain.add(${joined(args, js`, `)});
  }`;
  return compile(source, `${name} ${overload} ${lanes.map((lane) => lane?.constructor.name)}`);
}

/** The values of an input, if they can be passed on as they are. */
function plainValues(expr: Expr, vector: Vector): unknown {
  if (expr.kind === 'Literal') return expr.value ?? undefined;
  const { form, nulls } = baseOf(vector);
  const isPlain =
    form === 'number' &&
    !nulls &&
    (isFloating(expr.type) ||
      (expr.type.kind === 'int' && (baseOf(vector) as NumberVector).values instanceof Int32Array));
  return isPlain ? (flatten(vector) as NumberVector).values : undefined;
}

export class AccumulatedAggregate {
  readonly #create: () => RowAccumulator;
  readonly #groups: RowAccumulator[] = [];

  constructor(private readonly call: AggregateCall) {
    this.#create = accumulatorFactory(call);
  }

  update(inputs: readonly Vector[], groups: Int32Array): void {
    const { call } = this;
    const lanes =
      call.distinct || call.filtered ? [undefined] : call.inputs.map((expr, i) => plainValues(expr, inputs[i]));
    if (!lanes.includes(undefined)) {
      plainLoop(call, lanes)(lanes, groups, this.#groups, this.#create);
      return;
    }
    const readers = call.inputs.map((expr, i) =>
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
