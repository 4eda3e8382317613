// A generated loop that computes a node from the vectors of its leaves.

import { scratch } from '../../columnar/allocator.js';
import { uniform } from '../../columnar/loops.js';
import { newFlags, unlessEmpty } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import type { SliceLoop } from '../../columnar/slices.js';
import { inSlices } from '../../columnar/slices.js';
import { TextBuilder } from '../../columnar/text-builder.js';
import type { Nulls, NumberLane, Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, FALSE, js } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { isBigValued, isFloating, isText } from '../../core/types.js';
import type { MaybeNull } from '../../functions/code.js';
import { textArguments } from '../../functions/code.js';
import type { Argument, LoopWriter } from './generator.js';
import type { Node } from './graph.js';
import type { Scope } from './scope.js';

/** Gives the number of rows selected, 0 after computing values, or -1 when it gives up. */
type Loop = SliceLoop<[args: readonly unknown[], target: unknown, nulls: Nulls, left: LeftRows]>;
export type Purpose = 'values' | 'select';

/** A loop goes on however many of its first rows it leaves. */
const TRIAL_ROWS = 64;
const MAX_EXPECTED_ROW_BYTES = 256;

/** The rows that are left to a slower path. */
export class LeftRows {
  #rows: Int32Array | undefined;
  #count = 0;

  constructor(private readonly rowCount: number) {}

  /** Gives false once most of the rows so far have been left. */
  add(row: number): boolean {
    // It is not in scratch space, since whoever leaves a row may be about to take that back.
    this.#rows ??= new Int32Array(this.rowCount);
    this.#rows[this.#count++] = row;
    return this.#count * 2 <= row + TRIAL_ROWS;
  }

  get rows(): Int32Array | undefined {
    return this.#rows?.subarray(0, this.#count);
  }
}

const laneOf = (type: DataType) =>
  type.kind === 'boolean' ? Uint8Array : isBigValued(type) || isFloating(type) ? Float64Array : Int32Array;

function storeStatement(result: MaybeNull, purpose: Purpose): Code {
  const { value, isNull, range } = result;
  // Adding the outcome instead of branching on it keeps the loop fast when rows pass at random.
  if (purpose === 'select')
    return js`target[selected] = row; selected = (selected + ((!${isNull} && ${value}) | 0)) | 0;`;
  const store = !range
    ? js`target[row] = +${value};`
    : result.builder
      ? js``
      : js`target.append(${textArguments(result)});`;
  if (isNull === FALSE) return store;
  return js`if (${isNull}) { nulls[row] = 1; ${range ? js`` : js`target[row] = 0;`} } else { nulls[row] = 0; ${store} }`;
}

const kindOf = (argument: unknown) => (typeof argument === 'function' ? argument.name : argument?.constructor.name);

export class Kernel {
  readonly #loop: Loop;
  readonly #arguments: readonly Argument[];
  readonly #mayBeNull: boolean;
  readonly #type: DataType;
  /** The place among the arguments of the TextBuilder that writes the result, if one does. */
  readonly #resultBuilder: number | undefined;
  /** Of the last text that it gave. */
  #bytesPerRow = 16;

  constructor(writer: LoopWriter, node: Node, purpose: Purpose, leaves: readonly Vector[], room: Room) {
    const result = writer.operand(node);
    const source = js`function evaluate(start, end, carried, args, target, nulls, left) {
      ${writer.prologue}
      let selected = carried | 0;
      rows: for (let row = start | 0; row < end; row++${result.range ? js`, target.endValue()` : js``}) {
        ${writer.statements}
        ${storeStatement(result, purpose)}
      }
      return selected;
    }`;
    this.#type = node.expr.type;
    this.#arguments = writer.arguments;
    this.#resultBuilder = result.builder && writer.builders.get(result.builder);
    this.#mayBeNull = result.isNull !== FALSE;
    // Equal source over the same helpers and classes of arrays is one loop, whatever the columns and constants.
    const kinds = writer.arguments.map((argument) => kindOf(argument(leaves, room)));
    this.#loop = compile<Loop>(source, `${kinds} ${laneOf(this.#type).name}`);
  }

  #run(leaves: readonly Vector[], { rowCount, room }: Scope, target: unknown, nulls: Nulls, left: LeftRows): number {
    const args = this.#arguments.map((argument, i) => (i === this.#resultBuilder ? target : argument(leaves, room)));
    return inSlices(this.#loop, rowCount, uniform(args), target, nulls, left);
  }

  /** Undefined if it gave up. The values of the rows that it left are arbitrary. */
  values(leaves: readonly Vector[], scope: Scope, left: LeftRows): Vector | undefined {
    const { rowCount, room } = scope;
    const nulls = this.#mayBeNull ? newFlags(rowCount) : null;
    if (!isText(this.#type)) {
      const values = scratch.allocate<NumberLane>(laneOf(this.#type), rowCount);
      return this.#run(leaves, scope, values, nulls, left) < 0 ? undefined : numberVector(values, unlessEmpty(nulls));
    }
    const builder = new TextBuilder(room, rowCount, Math.ceil(rowCount * this.#bytesPerRow));
    if (this.#run(leaves, scope, builder, nulls, left) < 0) return undefined;
    this.#bytesPerRow = Math.min(builder.size / rowCount + 2, MAX_EXPECTED_ROW_BYTES);
    return builder.finish(unlessEmpty(nulls));
  }

  /** The rows for which the node is true, of those that it did not leave. Undefined if it gave up. */
  select(leaves: readonly Vector[], scope: Scope, left: LeftRows): Int32Array | undefined {
    const selected = scratch.allocate(Int32Array, scope.rowCount);
    const count = this.#run(leaves, scope, selected, null, left);
    return count < 0 ? undefined : selected.subarray(0, count);
  }
}
