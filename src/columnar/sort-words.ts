// Sort keys as sequences of unsigned 32-bit words that order as the values do.

import type { DataType } from '../core/types.js';
import { arena } from './allocator.js';
import { rowOrderOf } from './compare-rows.js';
import { flatten, pick } from './select.js';
import type { StructVector } from './vector.js';
import { baseOf, type FlatVector, isDictionary, type Nulls, type TextVector, type Vector } from './vector.js';
import { integerWords } from './words.js';

export type SortOrder = Readonly<{ ascending: boolean; nullsFirst: boolean }>;

export interface WordSource {
  /** Writes the words at `depth` of the rows from `start` up to `end`, to the same places in `words`. */
  fill(rows: Int32Array, start: number, end: number, depth: number, words: Int32Array): void;
  /** Whether rows that share this word have a further one. */
  continues(word: number, depth: number): boolean;
}

const SIGN = 1 << 31;
/** A word of text holds three bytes, and how many are left, counted up to 4. */
const TEXT_BYTES = 3;
const MORE_TEXT = 4;

function int32Words(values: Int32Array | Uint8Array, nulls: Nulls, flip: number): WordSource {
  return {
    fill(rows, start, end, _, words) {
      for (let i = start; i < end; i++) words[i] = nulls?.[rows[i]] ? 0 : values[rows[i]] ^ SIGN ^ flip;
    },
    continues: () => false,
  };
}

function doubleWords(values: Float64Array, nulls: Nulls, flip: number): WordSource {
  const double = new Float64Array(1);
  const halves = new Int32Array(double.buffer);
  return {
    fill(rows, start, end, depth, words) {
      for (let i = start; i < end; i++) {
        const value = nulls?.[rows[i]] ? 0 : values[rows[i]];
        double[0] = value + 0;
        const negation = halves[1] >> 31;
        words[i] =
          (Number.isNaN(value) ? -1 : depth === 0 ? halves[1] ^ (negation | SIGN) : halves[0] ^ negation) ^ flip;
      }
    },
    continues: (_, depth) => depth === 0,
  };
}

/** Takes the words of integers, the lowest first. */
function wideWords(limbs: readonly Int32Array[], nulls: Nulls, flip: number): WordSource {
  return {
    fill(rows, start, end, depth, words) {
      const values = limbs[limbs.length - 1 - depth];
      const toggled = (depth === 0 ? SIGN : 0) ^ flip;
      for (let i = start; i < end; i++) words[i] = nulls?.[rows[i]] ? 0 : values[rows[i]] ^ toggled;
    },
    continues: (_, depth) => depth + 1 < limbs.length,
  };
}

function textWords({ bytes, offsets, nulls }: TextVector, flip: number): WordSource {
  return {
    fill(rows, start, end, depth, words) {
      for (let i = start; i < end; i++) {
        const at = offsets[rows[i]] + depth * TEXT_BYTES;
        const left = nulls?.[rows[i]] ? 0 : offsets[rows[i] + 1] - at;
        const first = left > 0 ? bytes[at] : 0;
        const second = left > 1 ? bytes[at + 1] : 0;
        const third = left > 2 ? bytes[at + 2] : 0;
        words[i] = ((first << 24) | (second << 16) | (third << 8) | Math.min(left, MORE_TEXT)) ^ flip;
      }
    },
    continues: (word) => ((word ^ flip) & 0xff) === MORE_TEXT,
  };
}

/** Each row's place among the distinct values. */
function ranksOf(vector: FlatVector, type: DataType): Int32Array {
  const compare = rowOrderOf(vector, vector, type);
  const order = Array.from({ length: vector.length }, (_, row) => row).sort(compare);
  const ranks = arena.allocate(Int32Array, vector.length);
  for (let i = 1; i < order.length; i++)
    ranks[order[i]] = ranks[order[i - 1]] + Number(compare(order[i - 1], order[i]) !== 0);
  return ranks;
}

function valueWords(vector: Vector, type: DataType, nulls: Nulls, flip: number): WordSource {
  if (isDictionary(vector) && vector.base.form !== 'number')
    return int32Words(pick(ranksOf(vector.base, type), vector.rows, arena), null, flip);
  const flat = flatten(vector, arena);
  if (flat.form === 'text') return textWords(flat, flip);
  if (flat.form === 'wide') return wideWords(integerWords(flat, type), nulls, flip);
  if (flat.form !== 'number') return int32Words(ranksOf(flat, type), null, flip);
  return flat.values instanceof Float64Array
    ? doubleWords(flat.values, nulls, flip)
    : int32Words(flat.values, nulls, flip);
}

/** One source for the value, after one for being NULL if any row is. */
export function wordSourcesOf(vector: Vector, type: DataType, order: SortOrder): WordSource[] {
  const baseNulls = baseOf(vector).nulls;
  const nulls = baseNulls && vector.form === 'indexed' ? pick(baseNulls, vector.rows, arena) : baseNulls;
  const sources = nulls ? [int32Words(nulls, null, order.nullsFirst ? -1 : 0)] : [];
  // The fields of a NULL struct hold anything, and would tell two of them apart.
  if (type.kind !== 'struct' || nulls) return [...sources, valueWords(vector, type, nulls, order.ascending ? 0 : -1)];
  const { fields } = flatten(vector, arena) as StructVector;
  const fieldOrder = { ascending: order.ascending, nullsFirst: order.ascending };
  return fields.flatMap((values, i) => wordSourcesOf(values, type.fields[i].type, fieldOrder));
}
