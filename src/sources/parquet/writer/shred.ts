// Takes a column apart into the levels and values of its leaves. Every value is optional but a map's key.

import { type Allocator, copyArray } from '../../../columnar/allocator.js';
import { flatten, gather, pick, sequence } from '../../../columnar/select.js';
import { baseOf, type ListVector, type StructVector, type Vector } from '../../../columnar/vector.js';
import type { DataType } from '../../../core/types.js';
import type { Entries } from '../pages.js';

type Place = Readonly<{ path: readonly string[]; definedAt: number; depth: number }>;

/** Its values are those that are not NULL. */
export type ShreddedLeaf = Place & Entries<Vector> & Readonly<{ type: DataType }>;

/**
 * The entries on the way down to a leaf. `rows` point into the current vector, or are ENDED where a NULL or an empty list
 * was met. They and `definitions` are absent until then, while entry i is row i and is fully defined.
 */
type Walk = Place & Readonly<{ count: number; rows?: Int32Array; definitions?: Uint8Array; repetitions?: Uint8Array }>;

const ENDED = -1;

function endAtNulls(nulls: Uint8Array, rows: Int32Array, definitions: Uint8Array): void {
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (row === ENDED) continue;
    // A flag is 0 or 1, so this takes no branch.
    rows[i] = row | -nulls[row];
    definitions[i] += 1 - nulls[row];
  }
}

function enterOptional(walk: Walk, vector: Vector, name: string, allocator: Allocator): Walk {
  const entered = { ...walk, path: [...walk.path, name], definedAt: walk.definedAt + 1 };
  const { nulls } = baseOf(vector);
  if (!nulls && !walk.rows) return entered;
  const flags = nulls && vector.form === 'indexed' ? pick(nulls, vector.rows, allocator) : nulls;
  const rows = walk.rows ? copyArray(walk.rows, allocator) : sequence(0, walk.count, allocator);
  const definitions = definitionsOf(walk, allocator);
  endAtNulls(flags ?? allocator.allocate(Uint8Array, vector.length).fill(0), rows, definitions);
  return { ...entered, rows, definitions };
}

/** A copy that may be changed. */
const definitionsOf = ({ definitions, count, definedAt }: Walk, allocator: Allocator) =>
  definitions ? copyArray(definitions, allocator) : allocator.allocate(Uint8Array, count).fill(definedAt);

function countElements(rows: Int32Array, offsets: Int32Array): number {
  let count = 0;
  for (let i = 0; i < rows.length; i++)
    count += rows[i] === ENDED ? 1 : Math.max(1, offsets[rows[i] + 1] - offsets[rows[i]]);
  return count;
}

function enterList(walk: Walk, { offsets }: ListVector, name: string, allocator: Allocator): Walk {
  const lists = walk.rows ?? sequence(0, walk.count, allocator);
  const outerDefinitions = definitionsOf(walk, allocator);
  const outerRepetitions = walk.repetitions ?? allocator.allocate(Uint8Array, walk.count).fill(0);
  const count = countElements(lists, offsets);
  const definedAt = walk.definedAt + 1;
  const depth = walk.depth + 1;
  const rows = allocator.allocate(Int32Array, count).fill(ENDED);
  const definitions = allocator.allocate(Uint8Array, count).fill(definedAt);
  const repetitions = allocator.allocate(Uint8Array, count).fill(depth);
  for (let i = 0, at = 0; i < lists.length; i++) {
    const list = lists[i];
    const size = list === ENDED ? 0 : offsets[list + 1] - offsets[list];
    repetitions[at] = outerRepetitions[i];
    if (size === 0) definitions[at++] = outerDefinitions[i];
    for (let k = 0; k < size; k++) rows[at++] = offsets[list] + k;
  }
  return { path: [...walk.path, name], definedAt, depth, count, rows, definitions, repetitions };
}

function presentRows(rows: Int32Array, allocator: Allocator): Int32Array {
  const present = allocator.allocate(Int32Array, rows.length);
  let count = 0;
  for (let i = 0; i < rows.length; i++) {
    present[count] = rows[i];
    count += ~rows[i] >>> 31;
  }
  return present.subarray(0, count);
}

const shredOptional = (walk: Walk, vector: Vector, name: string, type: DataType, allocator: Allocator) =>
  shredPresent(enterOptional(walk, vector, name, allocator), vector, type, allocator);

function shredPresent(walk: Walk, vector: Vector, type: DataType, allocator: Allocator): ShreddedLeaf[] {
  if (type.kind === 'struct') {
    const { fields } = flatten(vector, allocator) as StructVector;
    return type.fields.flatMap((child, i) => shredOptional(walk, fields[i], child.name, child.type, allocator));
  }
  if (type.kind !== 'array' && type.kind !== 'map') {
    const values = walk.rows ? gather([vector], presentRows(walk.rows, allocator), allocator)[0] : vector;
    return [{ ...walk, type, values }];
  }
  const list = flatten(vector, allocator) as ListVector;
  if (type.kind === 'array')
    return shredOptional(enterList(walk, list, 'list', allocator), list.elements, 'element', type.element, allocator);
  const pairs = enterList(walk, list, 'key_value', allocator);
  const [keys, values] = (flatten(list.elements, allocator) as StructVector).fields;
  return [
    ...shredPresent({ ...pairs, path: [...pairs.path, 'key'] }, keys, type.key, allocator),
    ...shredOptional(pairs, values, 'value', type.value, allocator),
  ];
}

export const shred = (vector: Vector, name: string, type: DataType, allocator: Allocator): ShreddedLeaf[] =>
  shredOptional({ path: [], definedAt: 0, depth: 0, count: vector.length }, vector, name, type, allocator);
