import { expect, test } from 'vitest';
import { statisticsOf } from '../../src/columnar/statistics.ts';
import { vectorOf } from '../../src/columnar/values.ts';
import { decimalType } from '../../src/core/types.ts';
import { seeded } from '../support/random.mjs';

test('the bounds of wide numbers are exact, also where they round to one double', () => {
  const random = seeded(1);
  for (let i = 0; i < 300; i++) {
    const near = () => BigInt(random.pick([-1, 1])) * 2n ** BigInt(random.pick([53, 63, 64, 96, 120]));
    const centers = random.times(1 + random.below(2), near);
    const value = () => (random.below(5) === 0 ? null : random.pick(centers) + BigInt(random.below(9) - 4));
    const values = random.times(1 + random.below(12), value);
    const sorted = values.filter((each) => each !== null).sort((a, b) => Number(a - b));
    const type = decimalType(38, 0);
    expect(statisticsOf(vectorOf(values, type), type).bounds).toEqual([sorted[0] ?? null, sorted.at(-1) ?? null]);
  }
});
