// The rows that nodes are evaluated on, and the values that are known for them. A guard or a lambda evaluates its
// operands in an inner scope, which picks from the values of the outer one without copying them.

import { scratch } from '../../columnar/allocator.js';
import { newFlags } from '../../columnar/null-flags.js';
import type { BatchRoom } from '../../columnar/room.js';
import { gather } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { FlatVector, Vector } from '../../columnar/vector.js';
import { indexedVector } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { Node } from './graph.js';

/** Gives the place in `all` of the last of `rows` that it handled, or -1 at one that is not there. */
function findRows(start: number, end: number, from: number, rows: Int32Array, all: Int32Array, places: Int32Array) {
  let place = from;
  for (let i = start; i < end; i++) {
    while (place < all.length && all[place] < rows[i]) place++;
    if (place === all.length || all[place] !== rows[i]) return -1;
    places[i] = place;
  }
  return place;
}

export class Scope {
  readonly #values = new Map<Node, Vector>();
  /** For a node that is used twice, the inner scope that last computed it. */
  #innerOwners: Map<Node, Scope> | undefined;
  #zeros: Uint8Array | undefined;

  private constructor(
    readonly rowCount: number,
    readonly room: BatchRoom,
    private readonly columnOf: ((column: Column) => Vector) | undefined,
    private readonly outer?: Scope,
    /** The row of the outer scope for each of its own. */
    private readonly rows?: Int32Array,
    private readonly isOfLambda = false,
  ) {}

  static of(rowCount: number, room: BatchRoom, columnOf: (column: Column) => Vector): Scope {
    return new Scope(rowCount, room, columnOf);
  }

  /** A scope whose rows are the entries of a dictionary, which are then set as the values of their source. */
  static ofEntries(entryCount: number, room: BatchRoom): Scope {
    return new Scope(entryCount, room, undefined);
  }

  get isOfEntries(): boolean {
    return this.outer ? this.outer.isOfEntries : !this.columnOf;
  }

  /** `rows` are in rising order. */
  narrowed(rows: Int32Array | undefined): Scope {
    return !rows || rows.length === this.rowCount ? this : new Scope(rows.length, this.room, undefined, this, rows);
  }

  /** The scope of a lambda's body, which has a row for each call. */
  called(rows: Int32Array | undefined, parameters: readonly Node[], values: readonly Vector[]): Scope {
    const scope = new Scope(rows?.length ?? this.rowCount, this.room, undefined, this, rows, true);
    for (const [i, parameter] of parameters.entries()) scope.set(parameter, values[i]);
    return scope;
  }

  set(node: Node, vector: Vector): Vector {
    this.#values.set(node, vector);
    if (node.useCount > 1 && this.outer && !this.isOfLambda) (this.outer.#innerOwners ??= new Map()).set(node, this);
    return vector;
  }

  /** The node's value, if it takes no computing. */
  get(node: Node): Vector | undefined {
    const known = this.#values.get(node);
    if (known) return known;
    const found = this.outer ? this.#fromOuter(node, this.outer) : this.#column(node);
    if (found) this.#values.set(node, found);
    return found;
  }

  #column({ expr }: Node): Vector | undefined {
    return expr.kind === 'Column' ? this.columnOf?.(expr) : undefined;
  }

  #fromOuter(node: Node, outer: Scope): Vector | undefined {
    const { rows } = this;
    const whole = outer.get(node);
    if (whole || !rows) return whole && rows ? gather([whole], rows)[0] : whole;
    const owner = outer.#innerOwners?.get(node);
    if (!owner) return undefined;
    const places = scratch.allocate(Int32Array, rows.length);
    const isCovered = inSlices(findRows, rows.length, rows, owner.rows!, places) >= 0;
    return isCovered ? gather([owner.#values.get(node)!], places)[0] : undefined;
  }

  /** The only row of `single`, for each row. */
  repeated(single: FlatVector): Vector {
    return indexedVector(single, (this.#zeros ??= newFlags(this.rowCount)));
  }
}
