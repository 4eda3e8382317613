// Gives each row the id of its group, and keeps the groups' keys.
// Where every key is a small dictionary, as a flag or a category is, a table over the combinations of their entries
// spares all but a few rows the key index.

import { scratch } from '../../columnar/allocator.js';
import { forEachIndex, uniform } from '../../columnar/loops.js';
import { gather, slice } from '../../columnar/select.js';
import type { SliceLoop } from '../../columnar/slices.js';
import { inSlices } from '../../columnar/slices.js';
import type { FlatVector, IndexedVector, Rows, Vector } from '../../columnar/vector.js';
import { isDictionary, layoutOf } from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, integer, js } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { KeyIndex } from '../hashing/key-index.js';

const MAX_COMBINATIONS = 1 << 14;
/** The first rows of a batch usually have all of its combinations, which spares the others a second pass. */
const HEAD_ROWS = 512;
/** Fewer rows do not repay the table's setting up. */
const MIN_COMBINED_ROWS = 512;
const UNKNOWN = -1;

/** `rows` and `sizes` are each dictionary's codes and its count of entries. `known` has the group of each combination. */
type Loop = SliceLoop<[rows: Rows[], sizes: Int32Array, known: Int32Array, ids: Int32Array, missed: Int32Array]>;

type Loops = Readonly<{
  /** Stops with -1 after a combination that is not known yet. */
  lookUp: Loop;
  /** Counts those combinations, and writes the first row and the combination of each to `missed`, in pairs. */
  listMisses: Loop;
}>;

function combinationLoops(keyCount: number, layout: string): Loops {
  const places = Array.from({ length: keyCount }, (_, j) => integer(j));
  const combination = places
    .slice(1)
    .reduce((high, j) => js`(Math.imul(${high}, size${j}) + rows${j}[i]) | 0`, js`rows0[i]`);
  const loopOf = (body: Code) =>
    compile<Loop>(
      js`function combine(start, end, carried, rows, sizes, known, ids, missed) {
        ${places.map((j) => js`const rows${j} = rows[${j}], size${j} = sizes[${j}];`)}
        ${body}
      }`,
      layout,
    );
  return {
    lookUp: loopOf(js`let all = 0; ${forEachIndex(js`all |= ids[i] = known[${combination}];`)} return all >> 31;`),
    listMisses: loopOf(js`for (let i = start; i < end; i++) {
        const at = ${combination};
        if (known[at] === -1) { known[at] = -2; missed[carried * 2] = i; missed[carried++ * 2 + 1] = at; }
      }
      return carried;`),
  };
}

const combinationCountOf = (keys: readonly Vector[]) =>
  keys.reduce((product, key) => product * (isDictionary(key) ? key.base.length : Number.POSITIVE_INFINITY), 1);

/** The groups of the combinations of the dictionaries that are in use. */
type Combinations = Readonly<{ bases: readonly FlatVector[]; known: Int32Array; loops: Loops; layout: string }>;

export class GroupIds {
  readonly #index: KeyIndex;
  #combinations: Combinations | undefined;

  constructor(
    private readonly types: readonly DataType[],
    expectedCount = 0,
  ) {
    this.#index = new KeyIndex(types, true, expectedCount);
  }

  /** Without keys there is one group, even for no rows. */
  get count(): number {
    return this.types.length === 0 ? 1 : this.#index.size;
  }

  /** Whether finding a group is cheap however many there are. */
  get isDirect(): boolean {
    return this.#index.isDirect;
  }

  get byteSize(): number {
    return this.#index.byteSize;
  }

  /** Groups are numbered in the order in which they first appear. The result lies in scratch space. */
  idsOf(keys: readonly Vector[], rowCount: number): Int32Array {
    const hasFewCombinations = combinationCountOf(keys) <= Math.min(MAX_COMBINATIONS, rowCount * 2);
    if (keys.length === 0 || rowCount < MIN_COMBINED_ROWS || !hasFewCombinations)
      return this.#index.add(keys, rowCount);
    const dictionaries = keys as readonly IndexedVector[];
    const ids = scratch.allocate(Int32Array, rowCount);
    if (this.#takeUp(dictionaries) && rowCount > HEAD_ROWS * 2) {
      const heads = dictionaries.map((key) => slice(key, 0, HEAD_ROWS) as IndexedVector);
      this.#fillIds(heads, ids.subarray(0, HEAD_ROWS));
    }
    this.#fillIds(dictionaries, ids);
    return ids;
  }

  /** The keys by group. */
  keys(): readonly Vector[] {
    return this.#index.keys();
  }

  /** Gives whether these dictionaries are new. */
  #takeUp(keys: readonly IndexedVector[]): boolean {
    const old = this.#combinations;
    const layout = keys.map(layoutOf).join();
    const hasSameLayout = layout === old?.layout;
    if (hasSameLayout && old.bases.every((base, j) => base === keys[j].base)) return false;
    this.#combinations = {
      bases: keys.map(({ base }) => base),
      known: new Int32Array(combinationCountOf(keys)).fill(UNKNOWN),
      loops: hasSameLayout ? old.loops : combinationLoops(keys.length, layout),
      layout,
    };
    return true;
  }

  #fillIds(keys: readonly IndexedVector[], ids: Int32Array): void {
    const { known, loops } = this.#combinations!;
    const missed = scratch.allocate(Int32Array, ids.length * 2);
    const rows = uniform(keys.map((key) => key.rows));
    const sizes = Int32Array.from(keys, ({ base }) => base.length);
    const run = (loop: Loop) => inSlices(loop, ids.length, rows, sizes, known, ids, missed);
    if (run(loops.lookUp) === 0) return;
    const missCount = run(loops.listMisses);
    const missedRows = new Int32Array(missCount).map((_, i) => missed[i * 2]);
    const newIds = this.#index.add(gather(keys, missedRows), missCount);
    for (let i = 0; i < missCount; i++) known[missed[i * 2 + 1]] = newIds[i];
    run(loops.lookUp);
  }
}
