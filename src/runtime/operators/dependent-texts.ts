// In `GROUP BY id, name, address` the numbers nearly always decide the group. Keeping each group's text and comparing
// later rows with it is much cheaper than hashing that text.
import { grown, scratch } from '../../columnar/allocator.js';
import { asInt32, pick, sequence, take, viewOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { equalWords } from '../../columnar/text-set.js';
import { baseOf, type TextVector, textVector, type Vector } from '../../columnar/vector.js';

/** Stops with -1 at a row that differs from its group. It passes over the rows from which the groups were `copied`. */
function compareTexts(
  start: number,
  end: number,
  _: number,
  rows: Int32Array,
  source: DataView,
  offsets: Int32Array,
  ids: Int32Array,
  copied: Int32Array,
  stored: DataView,
  starts: Int32Array,
): number {
  let differs = false;
  for (let i = start; i < end && !differs; i++) {
    const row = rows[i];
    const id = ids[i];
    if (copied[id] === row) continue;
    const isAsLong = starts[id + 1] - starts[id] === offsets[row + 1] - offsets[row];
    differs = !isAsLong || !equalWords(source, offsets[row], offsets[row + 1], stored, starts[id] - offsets[row]);
  }
  return differs ? -1 : 0;
}

function shiftOffsets(start: number, end: number, _: number, from: Int32Array, to: Int32Array): number {
  for (let i = start; i < end; i++) to[i + 1] = to[0] + from[i + 1];
  return 0;
}

/** One text column, with a value for each group. */
export class DependentText {
  #offsets = new Int32Array(1);
  #bytes = new Uint8Array(0);
  #nulls = new Uint8Array(0);
  /** The row of the base that each group was copied from, or -1 if that was another batch's. */
  #copied = new Int32Array(0);

  /** Stores the values of the new groups, which are numbered from `known` on. Gives false if a row differs from its group. */
  add(vector: Vector, ids: Int32Array, known: number, firstRows: Int32Array): boolean {
    const base = baseOf(vector) as TextVector;
    const rows = vector.form === 'indexed' ? asInt32(vector.rows) : sequence(0, ids.length, scratch);
    const added = pick(rows, firstRows, scratch);
    this.#append(take(base, added, scratch) as TextVector, known);
    this.#copied.set(added, known);
    const [source, stored] = [viewOf(base.bytes), viewOf(this.#bytes)];
    const outcome = inSlices(
      compareTexts,
      ids.length,
      rows,
      source,
      base.offsets,
      ids,
      this.#copied,
      stored,
      this.#offsets,
    );
    this.#copied.fill(-1, known, known + added.length);
    const storedNulls = pick(this.#nulls, ids, scratch);
    return (
      outcome === 0 &&
      (base.nulls ? Buffer.compare(pick(base.nulls, rows, scratch), storedNulls) === 0 : !storedNulls.includes(1))
    );
  }

  /** The values of the first `count` groups. */
  vector(count: number): TextVector {
    const nulls = this.#nulls.subarray(0, count);
    const offsets = this.#offsets.subarray(0, count + 1);
    return textVector(offsets, this.#bytes.subarray(0, offsets[count]), nulls.includes(1) ? nulls : null);
  }

  #append({ offsets, bytes, nulls, length }: TextVector, known: number): void {
    if (known + length >= this.#offsets.length) {
      this.#offsets = grown(this.#offsets, known + length + 1);
      this.#nulls = grown(this.#nulls, this.#offsets.length);
      this.#copied = grown(this.#copied, this.#offsets.length);
    }
    const at = this.#offsets[known];
    if (at + bytes.length > this.#bytes.length) this.#bytes = grown(this.#bytes, at + bytes.length);
    this.#bytes.set(bytes, at);
    if (nulls) this.#nulls.set(nulls, known);
    inSlices(shiftOffsets, length, offsets, this.#offsets.subarray(known));
  }
}
