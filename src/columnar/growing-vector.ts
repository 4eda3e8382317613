// A vector that values are added to at its end. It lives in the arena, and what it gave out before stays valid.
import { arena, copyArray, grown } from './allocator.js';
import { newFlags } from './null-flags.js';
import { flatten, slice } from './select.js';
import type { FlatVector, ListVector, NumberVector, TextVector, Vector, WideVector } from './vector.js';
import { limbsOf, listVector, numberVector, structVector, textVector, wideVector } from './vector.js';
import { asWide } from './words.js';

type Growable = Uint8Array | Int32Array | Float64Array;

/** The array, or a longer copy, with `added` written at a place. */
function placed<T extends Growable>(array: T, at: number, added: Growable): T {
  const target = at + added.length > array.length ? grown(array, at + added.length) : array;
  target.set(added, at);
  return target;
}

export class GrowingVector {
  length = 0;
  #form: FlatVector['form'] | undefined;
  #nulls: Uint8Array | null = null;
  /** Numbers, the limbs of wide ones, or the bytes of text. */
  #values: Growable = new Uint8Array(0);
  #offsets = new Int32Array(1);
  readonly #children: GrowingVector[] = [];
  #snapshot: FlatVector | undefined;

  append(vector: Vector): void {
    const added = flatten(vector);
    if (added.nulls || this.#nulls)
      this.#nulls = placed(this.#nulls ?? new Uint8Array(0), this.length, added.nulls ?? newFlags(added.length));
    if (added.form === 'number' || added.form === 'wide') this.#appendNumbers(added);
    else {
      this.#form = added.form;
      if (added.form === 'struct') for (const [i, field] of added.fields.entries()) this.#child(i).append(field);
      else this.#appendRanges(added);
    }
    this.length += added.length;
    this.#snapshot = undefined;
  }

  #child(index: number): GrowingVector {
    return (this.#children[index] ??= new GrowingVector());
  }

  #appendNumbers(added: NumberVector | WideVector): void {
    if (added.form === 'number' && this.#form !== 'wide') {
      if (added.values.BYTES_PER_ELEMENT > this.#values.BYTES_PER_ELEMENT)
        this.#values = placed<Growable>(added.values.slice(0, 0), 0, this.#values.subarray(0, this.length));
      this.#values = placed(this.#values, this.length, added.values);
      this.#form = 'number';
      return;
    }
    if (this.#form !== 'wide')
      this.#values = copyArray(limbsOf(asWide(numberVector(this.#values.subarray(0, this.length)))), arena);
    this.#values = placed(this.#values, this.length * 4, limbsOf(asWide(added)));
    this.#form = 'wide';
  }

  #appendRanges(added: TextVector | ListVector): void {
    const first = added.offsets[0];
    const last = added.offsets[added.length];
    const size = this.#offsets[this.length];
    if (added.form === 'text') this.#values = placed(this.#values, size, added.bytes.subarray(first, last));
    else this.#child(0).append(slice(added.elements, first, last));
    const offsets = placed(this.#offsets, this.length, added.offsets);
    for (let row = this.length; row <= this.length + added.length; row++) offsets[row] += size - first;
    this.#offsets = offsets;
  }

  /** The values so far, as the same object until more are added. */
  get vector(): FlatVector {
    return (this.#snapshot ??= this.#current());
  }

  #current(): FlatVector {
    const { length } = this;
    const nulls = this.#nulls?.subarray(0, length) ?? null;
    const offsets = this.#offsets.subarray(0, length + 1);
    const values = this.#values;
    const children = this.#children.map(({ vector }) => vector);
    switch (this.#form) {
      case 'wide':
        return wideVector(new BigInt64Array(values.buffer, values.byteOffset, length * 2), nulls);
      case 'text':
        return textVector(offsets, values.subarray(0, offsets[length]) as Uint8Array, nulls);
      case 'list':
        return listVector(offsets, children[0], nulls);
      case 'struct':
        return structVector(length, children, nulls);
      default:
        return numberVector(values.subarray(0, length), nulls);
    }
  }
}
