// Evaluates one expression over batches: with a generated loop where it can, and otherwise on the exact tier.
// A loop that meets a value too wide for it, or an error, gives up, and the exact tier does that batch.

import { arena, grown, scratch } from '../../columnar/allocator.js';
import { copyBytes, flatten } from '../../columnar/select.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { type Reader, readerOf, repeated, vectorOf } from '../../columnar/values.js';
import {
  type Batch,
  baseOf,
  type FlatVector,
  indexedVector,
  type NumberVector,
  numberVector,
  textVector,
  type Vector,
} from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, FALSE, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { type DataType, isBigValued, isFloating, isNumberLike, isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { textArguments } from '../../functions/code.js';
import type { Evaluator } from '../../functions/definition.js';
import { boundCall, type Environment, evaluatorOf, overloadOf } from '../../logical/evaluate.js';
import { type Column, columnsIn, type Expr } from '../../logical/expression.js';
import { isDeterministic } from '../../logical/properties.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { asCodedChoice } from './coded-choice.js';
import { type Argument, type Generated, Generator, layoutOf, toNarrow } from './generator.js';
import type { Memo } from './memos.js';
import { type Coding, combinedCodes, firstRowsOf, offsetCodes } from './row-codes.js';
import { isDecimalDivision, wideQuotients } from './wide-quotients.js';

/** Gives the number of rows selected, 0 after computing values, or -1 when it gives up. */
type Loop = SliceLoop<[args: readonly unknown[], target: unknown, other: unknown]>;
type Kernel = Readonly<{ loop: Loop; args: readonly Argument[]; memos: readonly Memo[]; mayBeNull: boolean }>;
type Purpose = 'values' | 'select' | 'refine';

/** On fewer rows, generating a loop costs more than it saves. */
const MIN_KERNEL_ROWS = 64;

class TextWriter {
  bytes: Uint8Array;
  readonly offsets: Int32Array;

  constructor(rowCount: number) {
    this.bytes = arena.allocate(Uint8Array, rowCount * 8);
    this.offsets = arena.allocate(Int32Array, rowCount + 1);
  }

  write(row: number, source: Uint8Array, start: number, end: number): void {
    const at = this.offsets[row];
    if (at + end - start > this.bytes.length) this.bytes = grown(this.bytes, at + end - start);
    copyBytes(source, start, end, this.bytes, at);
    this.offsets[row + 1] = at + end - start;
  }
}

/** A loop evaluates operands that the exact tier would skip after a NULL, so that tier decides about an error. */
function unlessFailing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

const laneOf = (type: DataType) =>
  type.kind === 'boolean' ? Uint8Array : isBigValued(type) || isFloating(type) ? Float64Array : Int32Array;

function storeStatement(result: Generated, purpose: Purpose): Code {
  const { value, isNull, range } = result;
  // Adding the outcome instead of branching on it keeps the loop fast when rows pass at random.
  if (purpose !== 'values')
    return js`target[selected] = row; selected = (selected + ((!${isNull} && ${value}) | 0)) | 0;`;
  const store = range ? js`target.write(row, ${textArguments(result)});` : js`target[row] = +${value};`;
  if (isNull === FALSE) return store;
  return js`if (${isNull}) { other[row] = 1; ${range ? js`target.write(row, ${value}, 0, 0);` : js`target[row] = 0;`} } else { other[row] = 0; ${store} }`;
}

export class BatchExpression {
  readonly #positions: ReadonlyMap<number, number>;
  readonly #used: readonly number[];
  readonly #isDeterministic: boolean;
  readonly #kernels = new Map<string, Kernel | undefined>();
  readonly #environment: Environment;
  #batch: Batch = { rowCount: 0, columns: [] };
  #readers: (Reader | undefined)[] = [];
  #evaluator: Evaluator | undefined;
  #constant: FlatVector | undefined;
  #operandsOf: ((batch: Batch) => Vector[]) | undefined;
  #exactRows = 0;

  constructor(
    private readonly expr: Expr,
    private readonly input: readonly Column[],
    private readonly task: TaskContext,
  ) {
    this.#positions = positionsOf(input);
    this.#used = columnsIn([expr]).map(({ id }) => this.#positions.get(id)!);
    this.#isDeterministic = isDeterministic(expr);
    this.#environment = {
      get partition() {
        return task.partition;
      },
      column: ({ id, type }) => {
        const position = this.#positions.get(id)!;
        return (row) => (this.#readers[position] ??= readerOf(this.#batch.columns[position], type))(row);
      },
    };
  }

  /** The result may lie in scratch space. */
  evaluate(batch: Batch): Vector {
    const { expr } = this;
    if (expr.kind === 'Column') return batch.columns[this.#used[0]];
    if (expr.kind === 'Literal')
      return repeated((this.#constant ??= vectorOf([expr.value], expr.type)), batch.rowCount);
    this.#enter(batch);
    const used = this.#isDeterministic ? this.#used.map((position) => batch.columns[position]) : [];
    const combined = isNumberLike(expr.type) ? undefined : combinedCodes(used);
    if (combined) return this.#perEntry(combined);
    const generated = this.#vectorized(batch) ?? this.#generated(batch) ?? this.#divided(batch);
    if (generated) return generated;
    const offsets = used.length === 1 ? offsetCodes(used[0]) : undefined;
    if (offsets) return this.#perEntry(offsets);
    const [exact, values] = [this.#exact(), new Array<Value>(batch.rowCount)];
    for (let row = 0; row < values.length; row++) values[row] = exact(row);
    return vectorOf(values, expr.type);
  }

  /** Those of `candidates`, or of all rows, for which the expression is true. The result lies in scratch space. */
  select(batch: Batch, candidates?: Int32Array): Int32Array {
    this.#enter(batch);
    const count = candidates?.length ?? batch.rowCount;
    const selected = scratch.allocate(Int32Array, count);
    const kernel = this.#kernelFor(batch, candidates ? 'refine' : 'select');
    let selectedCount = kernel ? this.#run(kernel, count, selected, candidates) : -1;
    if (selectedCount < 0) {
      const exact = this.#exact();
      selectedCount = 0;
      for (let i = 0; i < count; i++) {
        const row = candidates ? candidates[i] : i;
        if (exact(row) === true) selected[selectedCount++] = row;
      }
    }
    return selected.subarray(0, selectedCount);
  }

  #enter(batch: Batch): void {
    this.#batch = batch;
    this.#readers = [];
  }

  #exact(): Evaluator {
    this.#evaluator ??= evaluatorOf(this.expr, this.#environment);
    return this.#evaluator;
  }

  #perEntry(coding: Coding): Vector {
    const exact = this.#exact();
    const results = Array.from(firstRowsOf(coding), (row) => (row < 0 ? null : exact(row)));
    return indexedVector(vectorOf(results, this.expr.type), coding.codes);
  }

  #vectorized(batch: Batch): Vector | undefined {
    const { expr, task } = this;
    if (expr.kind !== 'Call' || !this.#isDeterministic || task.settings.kernels === 'never') return undefined;
    const implementation = overloadOf(expr).bindVector?.(boundCall(expr));
    if (!implementation) return undefined;
    this.#operandsOf ??= projectionOf(expr.inputs, this.input, task);
    return unlessFailing(() => implementation(this.#operandsOf!(batch), batch.rowCount));
  }

  #generated(batch: Batch): Vector | undefined {
    const kernel = this.#kernelFor(batch, 'values');
    if (!kernel) return undefined;
    const { type } = this.expr;
    const { rowCount } = batch;
    const nulls = kernel.mayBeNull ? scratch.allocate(Uint8Array, rowCount) : null;
    const target = isText(type)
      ? new TextWriter(rowCount)
      : scratch.allocate<Uint8Array | Int32Array | Float64Array>(laneOf(type), rowCount);
    if (this.#run(kernel, rowCount, target, nulls) < 0) return undefined;
    const present = nulls?.includes(1) ? nulls : null;
    return target instanceof TextWriter
      ? textVector(target.offsets, target.bytes, present)
      : numberVector(target, present);
  }

  #divided(batch: Batch): Vector | undefined {
    const { expr, task } = this;
    const usesKernels = this.#kernels.size > 0;
    if (!usesKernels || !isDecimalDivision(expr)) return undefined;
    this.#operandsOf ??= projectionOf(expr.inputs, this.input, task);
    return unlessFailing(() => wideQuotients(expr, this.#operandsOf!(batch)));
  }

  #prepare(memo: Memo, base: FlatVector): void {
    memo.base = base;
    memo.results = arena.allocate(Float64Array, base.length).fill(Number.NaN);
    if (memo.kind !== 'eager') return;
    const batch = this.#batch;
    this.#enter({ rowCount: base.length, columns: batch.columns.with(memo.position, base) });
    for (let entry = 0; entry < base.length; entry++) memo.results[entry] = memo.compute(entry);
    this.#enter(batch);
  }

  #run({ loop, args, memos }: Kernel, count: number, target: unknown, other: unknown): number {
    const { columns } = this.#batch;
    for (const memo of memos) {
      const base = baseOf(columns[memo.position]);
      if (memo.base !== base) this.#prepare(memo, base);
    }
    const values = args.map((argument) => argument(columns));
    return unlessFailing(() => inSlices(loop, count, values, target, other)) ?? -1;
  }

  #kernelFor(batch: Batch, purpose: Purpose): Kernel | undefined {
    const { kernels } = this.task.settings;
    if (!this.#isDeterministic || kernels === 'never') return undefined;
    let layout: string = purpose;
    for (const position of this.#used) layout += ` ${layoutOf(batch.columns[position])}`;
    if (!this.#kernels.has(layout) && ((this.#exactRows += batch.rowCount) >= MIN_KERNEL_ROWS || kernels === 'always'))
      this.#kernels.set(layout, this.#generate(batch, purpose));
    return this.#kernels.get(layout);
  }

  #generate(batch: Batch, purpose: Purpose): Kernel | undefined {
    const generator = new Generator(this.#positions, batch.columns, (expr) => {
      const evaluate = evaluatorOf(expr, this.#environment);
      return (row) => toNarrow(evaluate(row));
    });
    const result = generator.inline(this.expr);
    if (!result) return undefined;
    const source = js`function evaluate(start, end, carried, args, target, other) {
      ${generator.prologue}
      let selected = carried | 0;
      for (let i = start | 0; i < end; i++) {
        const row = ${purpose === 'refine' ? js`other[i]` : js`i`};
        ${generator.statements}
        ${storeStatement(result, purpose)}
      }
      return selected;
    }`;
    // Equal source over the same classes of arrays is one loop, whatever the columns and constants.
    const classes = generator.arguments.map((argument) => argument(batch.columns)?.constructor.name);
    const loop = compile<Loop>(source, `${classes} ${laneOf(this.expr.type).name}`);
    return { loop, args: generator.arguments, memos: generator.memos, mayBeNull: result.isNull !== FALSE };
  }
}

const knownPositions = new WeakMap<readonly Column[], ReadonlyMap<number, number>>();

/** Each column's place in a batch, by id. */
export function positionsOf(columns: readonly Column[]): ReadonlyMap<number, number> {
  if (!knownPositions.has(columns))
    knownPositions.set(columns, new Map(columns.map(({ id }, position) => [id, position])));
  return knownPositions.get(columns)!;
}

export function projectionOf(
  exprs: readonly Expr[],
  input: readonly Column[],
  task: TaskContext,
): (batch: Batch) => Vector[] {
  const evaluators = exprs.map((expr) => {
    const choice = task.settings.kernels === 'never' ? undefined : asCodedChoice(expr);
    const expression = new BatchExpression(choice?.codes ?? expr, input, task);
    return (batch: Batch) =>
      choice
        ? indexedVector(choice.entries, (flatten(expression.evaluate(batch)) as NumberVector).values as Int32Array)
        : expression.evaluate(batch);
  });
  return (batch) => evaluators.map((evaluate) => evaluate(batch));
}
