// Takes a column apart into the levels and values of its leaves. Every value is optional but a map's key.

import { arena } from '../../columnar/allocator.js';
import { flatten, gather, sequence } from '../../columnar/select.js';
import { baseOf, indexesOf, type ListVector, type StructVector, type Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';

export type ShreddedLeaf = Readonly<{
  path: readonly string[];
  type: DataType;
  definedAt: number;
  depth: number;
  definitions: Uint8Array;
  repetitions: Uint8Array;
  /** The values that are not NULL. */
  values: Vector;
}>;

/** `rows` point into the current vector, or are ENDED where a NULL or an empty list was met on the way to it. */
type Entries = Omit<ShreddedLeaf, 'type' | 'values'> & Readonly<{ rows: Int32Array }>;

const ENDED = -1;

function enterOptional(entries: Entries, vector: Vector, name: string): Entries {
  const { nulls } = baseOf(vector);
  const picked = indexesOf(vector);
  const rows = entries.rows.slice();
  const definitions = entries.definitions.slice();
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] === ENDED) continue;
    if (nulls?.[picked ? picked[rows[i]] : rows[i]]) rows[i] = ENDED;
    else definitions[i]++;
  }
  return { ...entries, path: [...entries.path, name], definedAt: entries.definedAt + 1, rows, definitions };
}

function enterList(entries: Entries, { offsets }: ListVector, name: string): Entries {
  const sizeOf = (row: number) => (row === ENDED ? 0 : offsets[row + 1] - offsets[row]);
  const count = entries.rows.reduce((sum, row) => sum + Math.max(1, sizeOf(row)), 0);
  const definedAt = entries.definedAt + 1;
  const depth = entries.depth + 1;
  const rows = new Int32Array(count).fill(ENDED);
  const definitions = new Uint8Array(count).fill(definedAt);
  const repetitions = new Uint8Array(count).fill(depth);
  let at = 0;
  for (const [i, row] of entries.rows.entries()) {
    const size = sizeOf(row);
    repetitions[at] = entries.repetitions[i];
    if (size === 0) definitions[at++] = entries.definitions[i];
    for (let k = 0; k < size; k++) rows[at++] = offsets[row] + k;
  }
  return { path: [...entries.path, name], definedAt, depth, rows, definitions, repetitions };
}

const shredOptional = (entries: Entries, vector: Vector, name: string, type: DataType) =>
  shredPresent(enterOptional(entries, vector, name), vector, type);

function shredPresent(entries: Entries, vector: Vector, type: DataType): ShreddedLeaf[] {
  if (type.kind === 'struct') {
    const { fields } = flatten(vector, arena) as StructVector;
    return type.fields.flatMap((child, i) => shredOptional(entries, fields[i], child.name, child.type));
  }
  if (type.kind !== 'array' && type.kind !== 'map') {
    const rows = entries.rows.includes(ENDED) ? entries.rows.filter((row) => row !== ENDED) : entries.rows;
    return [{ ...entries, type, values: gather([vector], rows, arena)[0] }];
  }
  const list = flatten(vector, arena) as ListVector;
  if (type.kind === 'array')
    return shredOptional(enterList(entries, list, 'list'), list.elements, 'element', type.element);
  const pairs = enterList(entries, list, 'key_value');
  const [keys, values] = (flatten(list.elements, arena) as StructVector).fields;
  return [
    ...shredPresent({ ...pairs, path: [...pairs.path, 'key'] }, keys, type.key),
    ...shredOptional(pairs, values, 'value', type.value),
  ];
}

export function shred(vector: Vector, name: string, type: DataType): ShreddedLeaf[] {
  const levels = new Uint8Array(vector.length);
  const rows = sequence(0, vector.length, arena);
  return shredOptional(
    { path: [], definedAt: 0, depth: 0, rows, definitions: levels, repetitions: levels },
    vector,
    name,
    type,
  );
}
