// Bitmaps for counting distinct integers exactly: a number has a bucket, and a position in that bucket's bitmap.

import { scratch, tabulate } from '../../columnar/allocator.js';
import { textVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';

import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { BIGINT, BINARY, INT } from '../../core/types.js';
import { type Accumulator, defineAggregate, defineScalar, TOTAL } from '../definition.js';
import { ONLY_BINARY } from '../parameters.js';
import { defineFinisher } from './finishing.js';
import { RANKS } from './registers.js';

export const BITMAP_BYTES = 4096;
const BITMAP_BITS = BigInt(BITMAP_BYTES * 8);

export const bitmapBucketNumber = defineScalar({
  name: 'bitmap_bucket_number',
  doc: `Which bitmap of ${BITMAP_BITS} bits holds a number.`,
  params: [BIGINT],
  returns: BIGINT,
  ...TOTAL,
  scalar: (value: bigint) => (value > 0n ? 1n + (value - 1n) / BITMAP_BITS : value / BITMAP_BITS),
  emit: ([{ value }]) => js`Math.ceil(${value} / ${integer(BITMAP_BYTES * 8)})`,
  examples: { 'bitmap_bucket_number(40000)': '2' },
});

export const bitmapBitPosition = defineScalar({
  name: 'bitmap_bit_position',
  doc: "A number's place in its bitmap, from 0.",
  params: [BIGINT],
  returns: BIGINT,
  ...TOTAL,
  scalar: (value: bigint) => (value > 0n ? value - 1n : -value) % BITMAP_BITS,
  emit: ([{ value }]) => js`(${value} > 0 ? ${value} - 1 : -${value}) & ${integer(BITMAP_BYTES * 8 - 1)}`,
  examples: { 'bitmap_bit_position(40000)': '7231' },
});

export const bitmapCount = defineScalar({
  name: 'bitmap_count',
  doc: 'The bits that are set in a bitmap.',
  params: [ONLY_BINARY],
  returns: BIGINT,
  ...TOTAL,
  scalar(bitmap: Uint8Array) {
    let count = 0;
    for (const byte of bitmap) for (let rest = byte; rest !== 0; rest &= rest - 1) count++;
    return BigInt(count);
  },
  examples: { "bitmap_count(X'0F01')": '5' },
});

const updating =
  <T>(initialByte: number, update: (bitmap: Uint8Array, value: T) => void) =>
  () =>
  (): Accumulator => {
    const bitmap = new Uint8Array(BITMAP_BYTES).fill(initialByte);
    return { add: (value: T) => update(bitmap, value), result: () => bitmap.slice() };
  };

const TO_BITMAP = { returns: BINARY, nullable: 'never', ignoresDuplicates: true } as const;

function checkedPosition(position: bigint): number {
  if (position >= 0n && position < BITMAP_BITS) return Number(position);
  throw new SqlError(
    'INVALID_BITMAP_POSITION',
    `A bitmap has the positions 0 to ${BITMAP_BITS - 1n}, not ${position}.`,
  );
}

/** Each position is a register of its own, so that a group with few of them takes little memory. */
export const bitmapMark = defineScalar({
  name: '$bitmap_mark',
  params: [BIGINT],
  returns: BIGINT,
  nullable: 'withArguments',
  scalar: (position: bigint) => BigInt(checkedPosition(position) * RANKS + 1),
  emit([{ value }], emitter) {
    emitter.require(js`${value} >= 0 && ${value} < ${integer(Number(BITMAP_BITS))}`);
    return js`(${value} * ${integer(RANKS)} + 1)`;
  },
});

export const bitmapOfMarks = defineFinisher({
  name: '$bitmap',
  returns: BINARY,
  nullable: 'never',
  neverFails: true,
  bind:
    () =>
    ({ offsets, elements, length }) => {
      const marks = approximated(elements).values;
      const bytes = scratch.allocate(Uint8Array, length * BITMAP_BYTES).fill(0);
      for (let row = 0; row < length; row++) {
        for (let at = offsets[row]; at < offsets[row + 1]; at++) {
          const position = (marks[at] / RANKS) | 0;
          bytes[row * BITMAP_BYTES + (position >> 3)] |= 1 << (position & 7);
        }
      }
      return textVector(
        tabulate(Int32Array, length + 1, (row) => row * BITMAP_BYTES),
        bytes,
      );
    },
});

export const bitmapConstructAgg = defineAggregate({
  name: 'bitmap_construct_agg',
  doc: 'The bitmap in which these positions are set.',
  rollup: 'bitmap_or_agg',
  params: [BIGINT],
  ...TO_BITMAP,
  bind: updating(0, (bitmap, value: bigint) => {
    const position = checkedPosition(value);
    bitmap[position >> 3] |= 1 << (position & 7);
  }),
  decompose: ([position], { call, literal }) =>
    call('$bitmap', call('$registers', call('$bitmap_mark', position), literal(Number(BITMAP_BITS), INT))),
  examples: { 'bitmap_count(bitmap_construct_agg(x)) FROM VALUES 0, 9, 9 AS t(x)': '2' },
});

const combination = (
  operator: string,
  initialByte: number,
  combine: (a: number, b: number) => number,
  example: string,
) =>
  defineAggregate({
    name: `bitmap_${operator}_agg`,
    doc: `The bitwise ${operator.toUpperCase()} of bitmaps.`,
    rollup: `bitmap_${operator}_agg`,
    params: [ONLY_BINARY],
    ...TO_BITMAP,
    bind: updating(initialByte, (bitmap, other: Uint8Array) => {
      for (let i = 0; i < BITMAP_BYTES; i++) bitmap[i] = combine(bitmap[i], other[i] ?? 0);
    }),
    examples: { [`bitmap_count(bitmap_${operator}_agg(x)) FROM VALUES X'03', X'06' AS t(x)`]: example },
  });

export const bitmapCombinations = [
  combination('or', 0, (a, b) => a | b, '3'),
  combination('and', 0xff, (a, b) => a & b, '1'),
];
