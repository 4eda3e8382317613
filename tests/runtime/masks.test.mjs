// The SIMD filters, against a test of each row.
import { expect, test } from 'vitest';
import { withScratch } from '../../src/columnar/allocator.ts';
import { indexedVector, numberVector } from '../../src/columnar/vector.ts';
import { bitmapOf } from '../../src/runtime/hashing/key-filter.ts';
import {
  anyMasks,
  listSetBits,
  nullMasks,
  orderMasks,
  rangeMasks,
  selectByMasks,
  truthMasks,
} from '../../src/runtime/kernels/masks.ts';
import { seeded } from '../support/random.mjs';

const LENGTHS = [1, 7, 63, 64, 65, 1000, 4096, 4099, 131_072, 140_001];
const FIRST_VALUES = [0, -500, 2 ** 31 - 3000, -(2 ** 31)];

const flags = (random, length, share) => Uint8Array.from({ length }, () => random.chance(share));
const maybeNulls = (random, length) => (random.chance(0.5) ? flags(random, length, 0.1) : null);

function integerCase(random, length) {
  const first = random.pick(FIRST_VALUES);
  const value = () => first + random.below(3000);
  const vector = numberVector(Int32Array.from({ length }, value), maybeNulls(random, length));
  const whenPresent = (passes) => (row) => !vector.nulls?.[row] && passes(vector.values[row]);
  const [low, high] = [value(), value()].sort((a, b) => a - b);
  const min = random.chance(0.3) ? -Infinity : low;
  const max = random.chance(0.3) ? Infinity : high;
  return { masks: rangeMasks(vector, [{ min, max }]), passes: whenPresent((key) => key >= min && key <= max) };
}

function orderCase(random, length) {
  const value = () => random.pick([-(2 ** 31), -1, 0, 1, 2 ** 31 - 1]);
  const [lower, upper] = random.times(2, () =>
    numberVector(Int32Array.from({ length }, value), maybeNulls(random, length)),
  );
  const allowsEqual = random.chance(0.5);
  const isOrdered = (row) => lower.values[row] < upper.values[row] + Number(allowsEqual);
  const passes = (row) => !lower.nulls?.[row] && !upper.nulls?.[row] && isOrdered(row);
  return { masks: orderMasks(lower, upper, allowsEqual), passes };
}

function nullCase(random, length) {
  const vector = numberVector(new Float64Array(length), maybeNulls(random, length));
  const wantsNull = random.chance(0.3);
  return { masks: nullMasks(vector, wantsNull), passes: (row) => Boolean(vector.nulls?.[row]) === wantsNull };
}

const simpleCase = (random, length) => random.pick([integerCase, booleanCase, orderCase, nullCase])(random, length);

function alternativesCase(random, length) {
  const alternatives = random.times(1 + random.below(3), () =>
    random.times(1 + random.below(2), () => simpleCase(random, length)),
  );
  return {
    masks: anyMasks(alternatives.map((cases) => cases.flatMap(({ masks }) => masks))),
    passes: (row) => alternatives.some((cases) => cases.every(({ passes }) => passes(row))),
  };
}

function booleanCase(random, length) {
  const entryCount = random.pick([1, 9, 200, 256, 0]);
  const size = entryCount || length;
  const base = numberVector(flags(random, size, random.pick([0.05, 0.9])), maybeNulls(random, size));
  const isTrue = (at) => base.values[at] === 1 && !base.nulls?.[at];
  if (entryCount === 0) return { masks: truthMasks(base), passes: isTrue };
  const codes = Uint8Array.from({ length }, () => random.below(entryCount));
  return { masks: truthMasks(indexedVector(base, codes)), passes: (row) => isTrue(codes[row]) };
}

test('masks select the rows that pass every test', () => {
  const random = seeded(1);
  for (let i = 0; i < 120; i++) {
    const length = LENGTHS[i % LENGTHS.length];
    const cases = random.times(1 + random.below(3), () => random.pick([simpleCase, alternativesCase])(random, length));
    const expected = [...Array(length).keys()].filter((row) => cases.every(({ passes }) => passes(row)));
    const masks = cases.flatMap((each) => each.masks);
    withScratch(() => expect(selectByMasks(masks, length).join(), `case ${i}`).toBe(expected.join()));
  }
});

test.each([1, 2, 4095, 4096, 9001])('the set bits of %i words are listed', (wordCount) => {
  const random = seeded(wordCount);
  for (const share of [0.001, 0.1, 0.9]) {
    const expected = random.some([...Array(wordCount * 32).keys()], share);
    const bits = new Int32Array(wordCount);
    for (const place of expected) bits[place >> 5] |= 1 << place;
    withScratch(() => expect(listSetBits(bits, expected.length).join()).toBe(expected.join()));
  }
});

test.each([
  [[5], true],
  [[3, 4, 4, 5], true],
  [[3, 5], false],
  [[...Array(32).keys()], true],
  [[...Array(70).keys()].filter((key) => key !== 31), false],
  [[], false],
])('whether the bitmap of %j is full', (keys, isFull) => {
  expect(bitmapOf(Int32Array.from(keys)).isFull).toBe(isFull);
});
