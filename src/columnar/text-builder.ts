// Writing text piece by piece, for one value or for a vector of them.

import { bufferOf } from '../core/value-text.js';
import type { Allocator } from './allocator.js';
import { scratch } from './allocator.js';
import type { Room } from './room.js';
import { copyWords, viewOf } from './select.js';
import type { Nulls, TextVector } from './vector.js';
import { textVector } from './vector.js';

/** Up to this length a loop beats a call into Node's encoder. */
const SHORT_STRING = 48;
/** Beyond this length the processor's own copy beats a loop. */
const LONG_COPY_BYTES = 512;

export class TextBuilder {
  view: DataView;
  /** The bytes written so far. Setting it back takes them away. */
  size = 0;
  /** The values that have been ended. */
  length = 0;
  #bytes: Uint8Array;
  #buffer: Buffer | undefined;
  #offsets: Int32Array;

  /** The counts are only what to expect. */
  constructor(
    public room: Room,
    valueCount: number,
    byteCount = valueCount * 16,
    private readonly allocator: Allocator = scratch,
  ) {
    room.reserve(byteCount + valueCount * 4);
    this.#bytes = allocator.allocate(Uint8Array, byteCount);
    this.view = viewOf(this.#bytes);
    this.#offsets = allocator.allocate(Int32Array, valueCount + 1);
    this.#offsets[0] = 0;
  }

  /** Makes room for this many more bytes, and gives the view to write them to. */
  reserve(byteCount: number): DataView {
    if (this.size + byteCount > this.#bytes.length) this.#grow(this.size + byteCount);
    return this.view;
  }

  #grow(needed: number): void {
    const capacity = Math.max(needed, this.#bytes.length * 2);
    this.room.reserve(capacity - this.#bytes.length);
    const bytes = this.allocator.allocate(Uint8Array, capacity);
    bytes.set(this.#bytes.subarray(0, this.size));
    this.#bytes = bytes;
    this.#buffer = undefined;
    this.view = viewOf(bytes);
  }

  append(source: DataView, start: number, end: number): void {
    const view = this.reserve(end - start);
    if (end - start > LONG_COPY_BYTES) this.#bytes.set(bytesAt(source, start, end), this.size);
    else copyWords(source, start, end, view, this.size);
    this.size += end - start;
  }

  appendByte(byte: number): void {
    this.reserve(1).setUint8(this.size++, byte);
  }

  appendBytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.#bytes.set(bytes, this.size);
    this.size += bytes.length;
  }

  appendString(text: string): void {
    const { length } = text;
    if (length <= SHORT_STRING) {
      const view = this.reserve(length);
      const { size } = this;
      let allBits = 0;
      for (let i = 0; i < length; i++) {
        const unit = text.charCodeAt(i);
        allBits |= unit;
        view.setUint8(size + i, unit);
      }
      if (allBits < 0x80) {
        this.size += length;
        return;
      }
    }
    // A UTF-16 unit takes at most three bytes.
    this.reserve(length > LONG_COPY_BYTES ? Buffer.byteLength(text) : length * 3);
    this.#buffer ??= bufferOf(this.#bytes);
    this.size += this.#buffer.write(text, this.size);
  }

  /** What was written since the last call is the next value. */
  endValue(): void {
    if (this.length + 1 === this.#offsets.length) this.#growOffsets();
    this.#offsets[++this.length] = this.size;
  }

  #growOffsets(): void {
    this.room.reserve(this.#offsets.byteLength);
    const offsets = this.allocator.allocate(Int32Array, this.#offsets.length * 2);
    offsets.set(this.#offsets);
    this.#offsets = offsets;
  }

  /** Where the value that is being written starts. */
  get start(): number {
    return this.#offsets[this.length];
  }

  finish(nulls: Nulls = null): TextVector {
    return textVector(this.#offsets.subarray(0, this.length + 1), this.#bytes.subarray(0, this.size), nulls);
  }
}

/** It shares the view's memory. */
export const bytesAt = (view: DataView, start: number, end: number) =>
  Buffer.from(view.buffer, view.byteOffset + start, end - start);

export const stringAt = (view: DataView, start: number, end: number) => bytesAt(view, start, end).toString();

export const viewOfText = (text: string | Uint8Array) => viewOf(typeof text === 'string' ? Buffer.from(text) : text);
