// Gives each row the number of its group, and keeps the groups' keys.

import { scratch } from '../../columnar/allocator.js';
import { concatBatches, retain } from '../../columnar/concat.js';
import { gather, gatherBatch, slice, sliceBatch } from '../../columnar/select.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import {
  type Batch,
  baseOf,
  type FlatVector,
  type IndexedVector,
  isDictionary,
  type Rows,
  type Vector,
} from '../../columnar/vector.js';
import { type DataType, isIntegral } from '../../core/types.js';
import { type Code, compile, integer, js } from '../../functions/code.js';
import { codeCount, createTextSets, keysCoder } from '../hashing/key-codes.js';
import { addKeys, createKeyTable, type KeyTable } from '../hashing/key-table.js';
import { layoutOf } from '../kernels/generator.js';
import { bit, forEachIndex } from '../kernels/loops.js';
import { DependentText } from './dependent-texts.js';

const MAX_COMBINATIONS = 1 << 14;
const HEAD_ROWS = 512;
const UNKNOWN = -1;

type Loop = SliceLoop<[rows: Rows[], sizes: Int32Array, known: Int32Array, ids: Int32Array, missed: Int32Array]>;
type Loops = Readonly<{
  /** Stops with -1 after a combination that is not known yet. */
  lookUp: Loop;
  /** Counts those, and lists the first row and the place of each in `missed`. */
  listMisses: Loop;
}>;

function combinationLoops(width: number, layout: string): Loops {
  const places = Array.from({ length: width }, (_, j) => integer(j));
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

function listFirstRows(start: number, end: number, before: number, ids: Int32Array, first: number, rows: Int32Array) {
  let count = before;
  for (let row = start; row < end; row++) {
    rows[count] = row;
    count += bit(ids[row] === first + count);
  }
  return count;
}

/** The rows at which the groups from `first` on appear first. */
function firstRows(ids: Int32Array, first: number): Int32Array {
  const rows = scratch.allocate(Int32Array, ids.length);
  return rows.subarray(0, inSlices(listFirstRows, ids.length, ids, first, rows));
}

const isFreeText = (key: Vector) => baseOf(key).form === 'text' && !isDictionary(key);

export class GroupIds {
  #table!: KeyTable;
  #codesOf!: ReturnType<typeof keysCoder>;
  #keyBatches: Batch[] = [];
  /** By position: the keys that the others have decided so far. They are not in the table or in `#keyBatches`. */
  #dependent: ReadonlyMap<number, DependentText> | undefined;
  #hasFreeText = false;
  /** The group of each combination of entries of the dictionaries in use. */
  #combinations:
    | Readonly<{ bases: readonly FlatVector[]; known: Int32Array; loops: Loops; layout: string }>
    | undefined;

  constructor(private readonly types: readonly DataType[]) {
    this.#startAfresh(undefined);
  }

  get count(): number {
    return this.types.length === 0 ? 1 : this.#table.size;
  }

  /** Whether finding a group is cheap however many there are. */
  get isDirect(): boolean {
    return this.#table.ranges !== undefined && !this.#hasFreeText && !this.#dependent?.size;
  }

  /** Groups are numbered in the order in which they first appear. The result lies in scratch space. */
  idsOf(keys: readonly Vector[], rowCount: number): Int32Array {
    const ids = scratch.allocate(Int32Array, rowCount);
    if (keys.length === 0) return ids.fill(0);
    this.#dependent ??= this.#guessDependent(keys);
    if (this.#dependent.size > 0 && this.#byDeciding(keys, ids)) return ids;
    const combinationCount = keys.reduce(
      (product, key) => product * (isDictionary(key) ? key.base.length : Number.POSITIVE_INFINITY),
      1,
    );
    if (combinationCount <= Math.min(MAX_COMBINATIONS, rowCount * 2))
      this.#byCombination(keys as IndexedVector[], combinationCount, ids);
    else this.#byValue(keys, ids);
    return ids;
  }

  keys(count = this.count): readonly Vector[] {
    const deciding = [...sliceBatch(concatBatches(this.#keyBatches, this.#deciding(this.types)), 0, count).columns];
    return this.types.map((_, i) => this.#dependent?.get(i)?.vector(count) ?? deciding.shift()!);
  }

  #deciding<T>(keys: readonly T[]): T[] {
    return keys.filter((_, i) => !this.#dependent?.has(i));
  }

  #startAfresh<T extends ReadonlyMap<number, DependentText> | undefined>(dependent: T): T {
    this.#dependent = dependent;
    const types = this.#deciding(this.types);
    this.#table = createKeyTable(codeCount(types), true);
    this.#codesOf = keysCoder(types, createTextSets(types), 'add');
    this.#keyBatches = [];
    return dependent;
  }

  #guessDependent(keys: readonly Vector[]): ReadonlyMap<number, DependentText> {
    const texts = this.types.some(isIntegral) ? [...keys.keys()].filter((i) => isFreeText(keys[i])) : [];
    return texts.length > 0 ? this.#startAfresh(new Map(texts.map((i) => [i, new DependentText()]))) : new Map();
  }

  /** If the guess proves wrong, it enters the groups of earlier batches with all their keys, and gives false. */
  #byDeciding(keys: readonly Vector[], ids: Int32Array): boolean {
    const known = this.count;
    this.#byValue(this.#deciding(keys), ids);
    const first = firstRows(ids, known);
    if ([...this.#dependent!].every(([i, text]) => text.add(keys[i], ids, known, first))) return true;
    const earlier = this.keys(known);
    this.#startAfresh(new Map());
    if (known > 0) this.#byValue(earlier, new Int32Array(known));
    return false;
  }

  #byValue(keys: readonly Vector[], ids: Int32Array): void {
    const table = this.#table;
    const known = table.size;
    this.#hasFreeText ||= keys.some(isFreeText);
    addKeys(table, this.#codesOf(keys), ids);
    if (table.size > known)
      this.#keyBatches.push(retain(gatherBatch({ rowCount: ids.length, columns: keys }, firstRows(ids, known))));
  }

  #byCombination(keys: readonly IndexedVector[], combinationCount: number, ids: Int32Array): void {
    const layout = `${keys.map(layoutOf)}`;
    if (layout !== this.#combinations?.layout || !this.#combinations.bases.every((base, j) => base === keys[j].base)) {
      this.#combinations = {
        bases: keys.map(({ base }) => base),
        known: new Int32Array(combinationCount).fill(UNKNOWN),
        loops: layout === this.#combinations?.layout ? this.#combinations.loops : combinationLoops(keys.length, layout),
        layout,
      };
      // The first rows usually have all combinations, which spares the batch its second pass.
      if (ids.length > HEAD_ROWS * 2)
        this.#fillIds(
          keys.map((key) => slice(key, 0, HEAD_ROWS) as IndexedVector),
          ids.subarray(0, HEAD_ROWS),
        );
    }
    this.#fillIds(keys, ids);
  }

  #fillIds(keys: readonly IndexedVector[], ids: Int32Array): void {
    const { known, loops } = this.#combinations!;
    const missed = scratch.allocate(Int32Array, ids.length * 2);
    const [rows, sizes] = [keys.map((key) => key.rows), Int32Array.from(keys, ({ base }) => base.length)];
    const run = (loop: Loop) => inSlices(loop, ids.length, rows, sizes, known, ids, missed);
    if (run(loops.lookUp) === 0) return;
    const missCount = run(loops.listMisses);
    const newIds = new Int32Array(missCount);
    this.#byValue(
      gather(
        keys,
        newIds.map((_, i) => missed[i * 2]),
      ),
      newIds,
    );
    for (let i = 0; i < missCount; i++) known[missed[i * 2 + 1]] = newIds[i];
    run(loops.lookUp);
  }
}
