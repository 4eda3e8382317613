// Running the exact tier over the rows of a scope. Values go into vectors as they come, so the heap holds few at once.

import { concatFlat } from '../../columnar/concat.js';
import { newFlags, unlessEmpty } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { TextBuilder } from '../../columnar/text-builder.js';
import type { Reader } from '../../columnar/values.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import { guardHeap, sizeOfValue } from '../../core/heap-guard.js';
import { withInputs } from '../../core/tree.js';
import type { DataType } from '../../core/types.js';
import { isNumberLike, isText } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Evaluator } from '../../functions/definition.js';
import { evaluatorOf } from '../../logical/evaluate.js';
import type { Expr } from '../../logical/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import type { Node } from './graph.js';
import { wholeOf } from './graph.js';
import type { Scope } from './scope.js';

/** Nested values are kept as they are until they add up to this. */
const CHUNK_BYTES = 1 << 20;
const MAX_VALUE_BYTES = 1 << 30;
/** What `vectorOf` takes of the heap for each byte of a nested value. */
const HEAP_BYTES_PER_BYTE = 4;

function textsFrom(evaluate: Evaluator, rowCount: number, room: Room): Vector {
  const builder = new TextBuilder(room, rowCount);
  const nulls = newFlags(rowCount);
  for (let row = 0; row < rowCount; row++) {
    const value = evaluate(row);
    if (typeof value === 'string') builder.appendString(value);
    else if (value === null) nulls[row] = 1;
    else builder.appendBytes(value as Uint8Array);
    builder.endValue();
  }
  return builder.finish(unlessEmpty(nulls));
}

function nestedFrom(evaluate: Evaluator, rowCount: number, type: DataType, room: Room): Vector {
  const chunks: FlatVector[] = [];
  for (let row = 0; row < rowCount; ) {
    const values: Value[] = [];
    let byteCount = 0;
    while (row < rowCount && byteCount < CHUNK_BYTES) {
      const value = evaluate(row++);
      byteCount += sizeOfValue(value, MAX_VALUE_BYTES);
      values.push(value);
    }
    room.reserve(byteCount);
    guardHeap(byteCount * HEAP_BYTES_PER_BYTE);
    chunks.push(vectorOf(values, type));
  }
  return chunks.length === 1 ? chunks[0] : concatFlat(chunks);
}

function vectorFrom(evaluate: Evaluator, type: DataType, { rowCount, room }: Scope): Vector {
  if (isText(type)) return textsFrom(evaluate, rowCount, room);
  if (!isNumberLike(type)) return nestedFrom(evaluate, rowCount, type, room);
  const values = new Array<Value>(rowCount);
  for (let row = 0; row < rowCount; row++) values[row] = evaluate(row);
  return vectorOf(values, type);
}

/** The node's expression, in which each given node is a column with the node's id. */
function readingGiven(node: Node, isGiven: (node: Node) => boolean, given: Map<number, Node>): Expr {
  const rewrite = (expr: Expr, part: Node, bound: readonly Node[]): Expr => {
    if (
      (part !== node || expr.kind === 'Column') &&
      expr.kind !== 'Literal' &&
      isGiven(part) &&
      !bound.includes(wholeOf(part))
    ) {
      given.set(part.id, part);
      return { kind: 'Column', id: part.id, name: '', type: expr.type, nullable: expr.nullable, inputs: [] };
    }
    const inner = part.parameters.length > 0 ? [...bound, ...part.parameters] : bound;
    return withInputs(
      expr,
      expr.inputs.map((input, i) => rewrite(input, part.inputs[i], inner)),
    );
  };
  return rewrite(node.expr, node, []);
}

/** The exact tier of a call, which is made once and then reads from one scope after another. */
export class ExactRows {
  /** A reader is made when the first row needs it. */
  readonly #slots = new Map<number, { read?: Reader }>();
  readonly #evaluate: Evaluator;
  #vectorOf: ((node: Node) => Vector) | undefined;

  /** It reads the nodes that are given from vectors, and evaluates the others. */
  constructor(
    private readonly node: Node,
    task: TaskContext,
    isGiven: (node: Node) => boolean,
  ) {
    const given = new Map<number, Node>();
    this.#evaluate = evaluatorOf(readingGiven(node, isGiven, given), {
      get partition() {
        return task.partition;
      },
      reserve(byteCount) {
        task.announce?.(byteCount);
        guardHeap(byteCount);
      },
      expiry: task.expiry,
      column: ({ id, type }) => {
        const slot = this.#slots.get(id) ?? {};
        this.#slots.set(id, slot);
        return (row) => (slot.read ??= readerOf(this.#vectorOf!(given.get(id)!), type))(row);
      },
    });
  }

  evaluate(scope: Scope, vectorOf: (node: Node) => Vector): Vector {
    this.#vectorOf = vectorOf;
    try {
      return vectorFrom(this.#evaluate, this.node.expr.type, scope);
    } finally {
      this.#vectorOf = undefined;
      for (const slot of this.#slots.values()) slot.read = undefined;
    }
  }
}
