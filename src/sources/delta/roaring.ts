// Reads Roaring bitmaps in their portable formats, of 32 and of 64 bits. See github.com/RoaringBitmap/RoaringFormatSpec.

import { viewOf } from '../../columnar/select.js';
import type { RowSet } from '../../core/row-set.js';
import { RowSetBuilder } from '../../core/row-set.js';

const COOKIE_WITH_RUNS = 12_347;
const COOKIE_WITHOUT_RUNS = 12_346;
/** A bitmap with runs lists the offsets of its containers only if it has this many. */
const MIN_CONTAINERS_WITH_OFFSETS = 4;
const MAX_ARRAY_CARDINALITY = 4096;
const CONTAINER_SPAN = 2 ** 16;

/** Reading past the end throws a RangeError. */
export class RoaringReader {
  readonly #view: DataView;
  readonly #rows = new RowSetBuilder();
  #end = 0;

  constructor(
    bytes: Uint8Array,
    private position: number,
  ) {
    this.#view = viewOf(bytes);
  }

  /** All numbers that have been read. */
  rows(): RowSet {
    return this.#rows.build();
  }

  skip(byteCount: number): void {
    this.position += byteCount;
  }

  read64BitBitmap(): void {
    const bucketCount = this.#uint32() + this.#uint32() * 2 ** 32;
    for (let bucket = 0; bucket < bucketCount; bucket++) this.read32BitBitmap(this.#uint32());
  }

  /** `bucket` has the upper 32 bits of its numbers. */
  read32BitBitmap(bucket: number): void {
    const cookie = this.#uint32();
    const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS;
    if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw new Error('it is no Roaring bitmap');
    const containerCount = hasRuns ? (cookie >>> 16) + 1 : this.#uint32();
    const runFlagsAt = this.position;
    if (hasRuns) this.skip(Math.ceil(containerCount / 8));
    const headersAt = this.position;
    this.skip(containerCount * 4);
    if (!hasRuns || containerCount >= MIN_CONTAINERS_WITH_OFFSETS) this.skip(containerCount * 4);

    for (let i = 0; i < containerCount; i++) {
      const base = bucket * 2 ** 32 + this.#view.getUint16(headersAt + i * 4, true) * CONTAINER_SPAN;
      const cardinality = this.#view.getUint16(headersAt + i * 4 + 2, true) + 1;
      if (hasRuns && (this.#view.getUint8(runFlagsAt + (i >> 3)) >> (i & 7)) & 1) this.#readRuns(base);
      else if (cardinality > MAX_ARRAY_CARDINALITY) this.#readBits(base);
      else for (let n = 0; n < cardinality; n++) this.#add(base + this.#uint16(), 1);
    }
  }

  #readRuns(base: number): void {
    for (let runCount = this.#uint16(); runCount > 0; runCount--) this.#add(base + this.#uint16(), this.#uint16() + 1);
  }

  #readBits(base: number): void {
    for (let first = 0; first < CONTAINER_SPAN; first += 32) {
      const word = this.#uint32();
      for (let bit = 0; bit < 32; bit++) if ((word >>> bit) & 1) this.#add(base + first + bit, 1);
    }
  }

  #add(first: number, count: number): void {
    if (first < this.#end) throw new Error('its numbers do not ascend');
    this.#end = first + count;
    this.#rows.add(first, this.#end);
  }

  #uint16(): number {
    this.position += 2;
    return this.#view.getUint16(this.position - 2, true);
  }

  #uint32(): number {
    this.position += 4;
    return this.#view.getUint32(this.position - 4, true);
  }
}
