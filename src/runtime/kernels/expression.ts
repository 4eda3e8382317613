// The expressions of one operator, evaluated over batches. evaluator.ts tells how each is computed.

import { withScratch } from '../../columnar/allocator.js';
import { concat, retain } from '../../columnar/concat.js';
import { BatchRoom, BatchTooLarge } from '../../columnar/room.js';
import { flatten, sliceBatch } from '../../columnar/select.js';
import type { Batch, NumberVector, Vector } from '../../columnar/vector.js';
import { indexedVector } from '../../columnar/vector.js';
import { once, oncePer } from '../../core/once.js';
import { transformUp } from '../../core/tree.js';
import type { Column, Expr } from '../../logical/expression.js';
import { isDeterministic } from '../../logical/properties.js';
import type { TaskContext } from '../pipeline/task-context.js';
import type { CodedChoice } from './coded-choice.js';
import { asCodedChoice } from './coded-choice.js';
import { GraphEvaluator } from './evaluator.js';
import type { Node } from './graph.js';
import { graphOf } from './graph.js';
import { withJointCalls } from './joint-calls.js';
import { withComparisonInBranches } from './narrow-quotients.js';
import { castByPart } from './nested-casts.js';
import { Scope } from './scope.js';

/** Each column's place in a batch, by id. */
export const positionsOf = oncePer(
  (columns: readonly Column[]): ReadonlyMap<number, number> =>
    new Map(columns.map(({ id }, position) => [id, position])),
);

const inQuickerForms = (expr: Expr) => transformUp(expr, (node) => withComparisonInBranches(castByPart(node)));

/** After this many pieces that fitted, one of twice the size is tried. */
const PIECES_BEFORE_GROWING = 16;

export class Program {
  readonly #positions: ReadonlyMap<number, number>;
  readonly #evaluator: GraphEvaluator;
  readonly #choices: readonly (CodedChoice | undefined)[];
  readonly #roots: () => readonly Node[];
  /** What is not deterministic cannot be evaluated again on a smaller piece. */
  readonly #canSplit: boolean;
  #pieceRows = Number.POSITIVE_INFINITY;
  #pieceCount = 0;

  constructor(
    private readonly exprs: readonly Expr[],
    input: readonly Column[],
    private readonly task: TaskContext,
  ) {
    const isPlain = task.settings.kernels === 'never';
    this.#positions = positionsOf(input);
    this.#evaluator = new GraphEvaluator(task);
    this.#choices = exprs.map((expr) => (isPlain ? undefined : asCodedChoice(expr)));
    this.#canSplit = exprs.every(isDeterministic);
    const computed = exprs.map((expr, i) => this.#choices[i]?.codes ?? expr);
    this.#roots = once(() => graphOf(isPlain ? computed : withJointCalls(computed.map(inQuickerForms))));
  }

  #scopeOf({ rowCount, columns }: Batch): Scope {
    const room = new BatchRoom(this.#canSplit && rowCount > 1, this.task.announce);
    return Scope.of(rowCount, room, ({ id }) => columns[this.#positions.get(id)!]);
  }

  /** Does `work` on the rows from `firstRow` on: on all of them, or on fewer if its results turn out too large. */
  onPiece<T>(batch: Batch, firstRow: number, work: (piece: Batch, scope: Scope) => T): T {
    for (;;) {
      const piece = sliceBatch(batch, firstRow, firstRow + this.#pieceRows);
      try {
        const result = work(piece, this.#scopeOf(piece));
        if (++this.#pieceCount % PIECES_BEFORE_GROWING === 0) this.#pieceRows *= 2;
        return result;
      } catch (error) {
        if (!(error instanceof BatchTooLarge)) throw error;
        this.#pieceRows = Math.ceil(piece.rowCount / 4);
      }
    }
  }

  /** The values of all expressions, for one piece. They may lie in scratch space. */
  evaluate(batch: Batch, firstRow: number): Batch {
    return this.onPiece(batch, firstRow, (piece, scope) => ({
      rowCount: piece.rowCount,
      columns: this.#valuesOf(piece, scope),
    }));
  }

  #valuesOf({ columns }: Batch, scope: Scope): Vector[] {
    return this.exprs.map((expr, i) => {
      if (expr.kind === 'Column') return columns[this.#positions.get(expr.id)!];
      const values = this.#evaluator.evaluate(this.#roots()[i], scope);
      const choice = this.#choices[i];
      return choice ? indexedVector(choice.entries, (flatten(values) as NumberVector).values as Int32Array) : values;
    });
  }

  /** The value of one expression, if it costs no more for all rows than for some, and cannot fail. */
  freeValue(index: number, scope: Scope): Vector | undefined {
    return this.#evaluator.freeValue(this.#roots()[index], scope);
  }

  /** Those of `candidates`, or of all rows, for which one expression is true. The result lies in scratch space. */
  select(index: number, scope: Scope, candidates: Int32Array | undefined): Int32Array {
    return this.#evaluator.select(this.#roots()[index], scope, candidates);
  }
}

/** The function gives a vector for each expression, which may lie in scratch space. */
export function projectionOf(
  exprs: readonly Expr[],
  input: readonly Column[],
  task: TaskContext,
): (batch: Batch) => Vector[] {
  if (exprs.every((expr) => expr.kind === 'Column')) {
    const positions = exprs.map(({ id }) => positionsOf(input).get(id)!);
    return ({ columns }) => positions.map((position) => columns[position]);
  }
  const program = new Program(exprs, input, task);
  return (batch) => {
    const first = program.evaluate(batch, 0);
    if (first.rowCount === batch.rowCount) return first.columns as Vector[];
    const pieces = [first];
    for (let row = first.rowCount; row < batch.rowCount; row += pieces.at(-1)!.rowCount)
      pieces.push(withScratch(() => retain(program.evaluate(batch, row))));
    return exprs.map((_, i) => concat(pieces.map(({ columns }) => columns[i])));
  };
}
