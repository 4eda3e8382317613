// The states of all aggregates of one aggregation.
import { scratch, withScratch } from '../../columnar/allocator.js';
import { sequence } from '../../columnar/select.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { replaceNodes } from '../../core/tree.js';
import { aggregateFunction } from '../../functions/registry.js';
import { aggregatesIn, decomposed } from '../../logical/aggregates.js';
import { isFoldable } from '../../logical/evaluate.js';
import type { AggregateCall, Column, Expr } from '../../logical/expression.js';
import { argumentsOf, named } from '../../logical/expression.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { AccumulatedState } from './accumulators.js';
import { Cells, cellResultsOfRows, cellState, fitsCells } from './cells.js';
import { Distinct } from './distinct.js';
import { STATE_KINDS } from './kinds.js';
import { Selecting } from './selecting.js';
import type { GroupedState } from './state.js';

/** An aggregate that reached the runtime whole: its parts have states, and an expression finishes them. */
class Composite implements GroupedState {
  readonly #parts: Aggregates;
  readonly #finish: (batch: Batch) => Vector[];

  constructor(whole: Expr, args: readonly Column[], task: TaskContext) {
    const parts = [...new Set(aggregatesIn(whole))].map((part) => named(part, part.name));
    const columnOf = (node: Expr) => parts.find(({ expr }) => expr === node)?.column;
    this.#parts = new Aggregates(
      parts.map(({ expr }) => expr),
      args,
      task,
    );
    this.#finish = projectionOf(
      [replaceNodes(whole, columnOf)],
      parts.map(({ column }) => column),
      task,
    );
  }

  get byteSize(): number {
    return this.#parts.byteSize;
  }

  add(args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    this.#parts.add({ rowCount: groups.length, columns: args }, groups, groupCount);
  }

  result(groupCount: number): Vector {
    return this.#finish({ rowCount: groupCount, columns: this.#parts.takeResults(groupCount) })[0];
  }
}

function plainStateOf(call: AggregateCall, task: TaskContext): GroupedState {
  if (fitsCells(call)) return cellState(call);
  const kind = STATE_KINDS.get(call.name);
  if (kind) return kind.create(call);
  const args = argumentsOf(call);
  const columns = args.map((arg) => named(arg, 'argument').column);
  const inputs = args.map((arg, i) => (isFoldable(arg) ? arg : columns[i]));
  const plain = { ...call, inputs, distinct: false, filtered: false };
  const parts = decomposed(plain);
  // An aggregate that is too rare to have a state or parts runs on its accumulator.
  return parts ? new Composite(parts, columns, task) : new AccumulatedState(plain);
}

/** The state takes all inputs of the call. */
export function stateOf(call: AggregateCall, task: TaskContext): GroupedState {
  if (task.settings.kernels === 'never') return new AccumulatedState(call);
  const plain = plainStateOf(call, task);
  const types = argumentsOf(call).map(({ type }) => type);
  const { seesNulls } = aggregateFunction(call.name).overloads[call.overload];
  const takesNulls = seesNulls || STATE_KINDS.get(call.name)?.skipsNulls;
  return new Selecting(call.distinct ? new Distinct(plain, types) : plain, !takesNulls, call.filtered);
}

type Member = { readonly call: AggregateCall; readonly inputsOf: (batch: Batch) => Vector[]; state: GroupedState };

export class Aggregates {
  /** Whether a state grows with the rows of its groups. */
  readonly keepsValues: boolean;
  readonly #cellCalls: readonly AggregateCall[];
  readonly #cellArgumentsOf: (batch: Batch) => Vector[];
  #cells: Cells;
  readonly #others: readonly Member[];

  /** The inputs of the calls are expressions of `input`. */
  constructor(
    private readonly calls: readonly AggregateCall[],
    input: readonly Column[],
    private readonly task: TaskContext,
  ) {
    const sharesCells = (call: AggregateCall) =>
      task.settings.kernels !== 'never' && fitsCells(call) && call.inputs.length === 1 && !call.distinct;
    this.keepsValues = calls.some(({ name }) => STATE_KINDS.get(name)?.keepsValues);
    this.#cellCalls = calls.filter(sharesCells);
    this.#cellArgumentsOf = projectionOf(
      this.#cellCalls.map(({ inputs }) => inputs[0]),
      input,
      task,
    );
    this.#cells = new Cells(this.#cellCalls);
    this.#others = calls
      .filter((call) => !sharesCells(call))
      .map((call) => ({ call, inputsOf: projectionOf(call.inputs, input, task), state: stateOf(call, task) }));
  }

  get byteSize(): number {
    return this.#cells.byteSize + this.unboundedBytes;
  }

  /** Leaves out the cells, whose size is bounded by the rows of a partition. */
  get unboundedBytes(): number {
    return this.#others.reduce((sum, { state }) => sum + state.byteSize, 0);
  }

  add(batch: Batch, groups: Int32Array, groupCount: number): void {
    if (batch.rowCount === 0) return;
    withScratch(() => this.#cells.add(this.#cellArgumentsOf(batch), groups, groupCount));
    for (const { inputsOf, state } of this.#others) withScratch(() => state.add(inputsOf(batch), groups, groupCount));
  }

  /** A vector for each call. It then starts afresh. */
  takeResults(groupCount: number): Vector[] {
    const ofCells = this.#cells.results(groupCount);
    this.#cells = new Cells(this.#cellCalls);
    return this.#inOrder(
      ofCells,
      this.#others.map((member) => this.#takeResult(member, groupCount)),
    );
  }

  /** The results for each row alone, as a partial aggregation may give them. The states must be empty. */
  resultsOfRows(batch: Batch): Vector[] {
    const { rowCount } = batch;
    const ofCells = this.#cellArgumentsOf(batch).map((arg, i) => cellResultsOfRows(this.#cellCalls[i], arg));
    const ofOthers = this.#others.map((member) => {
      const { name, filtered } = member.call;
      const inputs = member.inputsOf(batch);
      const direct = filtered ? undefined : STATE_KINDS.get(name)?.ofRows?.(inputs);
      if (direct) return direct;
      member.state.add(inputs, sequence(0, rowCount, scratch), rowCount);
      return this.#takeResult(member, rowCount);
    });
    return this.#inOrder(ofCells, ofOthers);
  }

  #takeResult(member: Member, groupCount: number): Vector {
    const result = member.state.result(groupCount);
    member.state = stateOf(member.call, this.task);
    return result;
  }

  #inOrder(ofCells: Vector[], ofOthers: Vector[]): Vector[] {
    const inCells = new Set(this.#cellCalls);
    return this.calls.map((call) => (inCells.has(call) ? ofCells : ofOthers).shift()!);
  }
}
