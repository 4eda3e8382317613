// The data structures under managed tables, against plain arrays.
import { expect, test } from 'vitest';
import { mergeGroups } from '../../src/core/merge-groups.ts';
import * as sets from '../../src/core/row-set.ts';
import { SortedMap } from '../../src/core/sorted-map.ts';
import { seeded } from '../support/random.mjs';

const listOf = (rows) => [...sets.listInto(new Float64Array(sets.sizeOf(rows)), rows)];

function setOf(numbers) {
  const rows = new sets.RowSetBuilder();
  for (const number of numbers) rows.add(number, number + 1);
  return rows.build();
}

test('row sets', () => {
  const random = seeded(5);
  const all = random.times(40, (i) => 2 ** 40 + i);
  for (let round = 0; round < 500; round++) {
    const [a, b] = random.times(2, () => random.some(all, random.pick([0, 0.1, 0.5, 0.9, 1])));
    const common = a.filter((number) => b.includes(number));
    const [first, end] = random.times(2, () => random.pick(all)).sort();
    expect({
      common: sets.intersection(setOf(a), setOf(b)),
      rest: sets.difference(setOf(a), setOf(b)),
      inside: listOf(sets.within(setOf(a), first, end)),
      positions: listOf(sets.positionsIn(setOf(a), setOf(common))),
      rank: sets.rankOf(setOf(a), first),
      numbers: a.map((_, rank) => sets.numberAt(setOf(a), rank)),
    }).toEqual({
      common: setOf(common),
      rest: setOf(a.filter((number) => !b.includes(number))),
      inside: a.filter((number) => number >= first && number < end),
      positions: common.map((number) => a.indexOf(number)),
      rank: a.filter((number) => number < first).length,
      numbers: a,
    });
  }
});

test('a sorted map keeps its old versions', () => {
  const random = seeded(6);
  const versions = [{ map: new SortedMap(), keys: [] }];
  for (let round = 0; round < 1000; round++) {
    const { map, keys } = versions.at(-1);
    const key = random.below(60);
    const others = keys.filter((other) => other !== key);
    if (random.chance(0.4)) versions.push({ map: map.without(key), keys: others });
    else versions.push({ map: map.with(key, key), keys: [...others, key].sort((a, b) => a - b) });
  }
  for (const { map, keys } of versions) expect([map.values(), map.get(7) === 7]).toEqual([keys, keys.includes(7)]);
});

test.each([[[5]], [[1, 5, 5, 40, 900]]])(
  'merging pieces of %j rows leaves few, and copies a row a few times',
  (sizes) => {
    const random = seeded(7);
    const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
    let pieces = [];
    let copiedRows = 0;
    for (let round = 0; round < 20_000; round++) {
      const groups = mergeGroups([...pieces, random.pick(sizes)], (rowCount) => rowCount / 100_000);
      copiedRows += sum(groups.filter((group) => group.length > 1).flat());
      pieces = groups.map(sum);
    }
    expect(pieces.length).toBeLessThan(sum(pieces) / 25_000 + 25);
    expect(copiedRows / sum(pieces)).toBeLessThan(8);
  },
);
