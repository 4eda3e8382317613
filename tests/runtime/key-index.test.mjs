// The key table and the key index, against a Map.
import { expect, test } from 'vitest';
import { withScratch } from '../../src/columnar/allocator.ts';
import { hashRows } from '../../src/columnar/row-hashes.ts';
import { gather } from '../../src/columnar/select.ts';
import { readerOf, vectorOf } from '../../src/columnar/values.ts';
import {
  arrayType,
  BIGINT,
  BOOLEAN,
  DOUBLE,
  decimalType,
  field,
  INT,
  mapType,
  STRING,
  structType,
} from '../../src/core/types.ts';
import { groupingKey } from '../../src/core/values.ts';
import { KeyFinder, KeyIndex } from '../../src/runtime/hashing/key-index.ts';
import { addKeys, createKeyTable, findKeys } from '../../src/runtime/hashing/key-table.ts';
import { seeded } from '../support/random.mjs';

function idsOf(action, table, keys) {
  const ids = new Int32Array(keys.length);
  action(table, [Int32Array.from(keys)], ids);
  return [...ids];
}

test('a key keeps its id while the table changes its way of finding it', () => {
  const table = createKeyTable(1, true);
  expect([idsOf(addKeys, table, [3, 3, 5]), table.lookup]).toEqual([[0, 0, 1], 'ascending']);
  expect([idsOf(addKeys, table, [4, 3, 5]), table.lookup]).toEqual([[2, 0, 1], 'direct']);
  expect([idsOf(addKeys, table, [2 ** 31 - 1, 4, -(2 ** 31)]), table.lookup]).toEqual([[3, 2, 4], 'hashed']);
  expect(idsOf(findKeys, table, [5, 6, -(2 ** 31)])).toEqual([1, -1, 4]);
});

test('keys at the ends of the range do not wrap around into direct slots', () => {
  const table = createKeyTable(1);
  idsOf(addKeys, table, [2 ** 31 - 3]);
  idsOf(addKeys, table, [2 ** 31 - 1]);
  expect([idsOf(findKeys, table, [2 ** 31 - 1, -(2 ** 31), 1 - 2 ** 31]), table.lookup]).toEqual([
    [1, -1, -1],
    'direct',
  ]);
});

/** `scale` grows from batch to batch, so that later batches need wider lanes. */
const KINDS = [
  [BOOLEAN, (n) => n % 2 === 0],
  [INT, (n) => n - 20],
  [BIGINT, (n, scale) => BigInt(n - 20) << BigInt(n % 2 === 0 ? 0 : scale * 11)],
  [decimalType(38, 0), (n, scale) => BigInt(n - 20) << BigInt(n % 2 === 0 ? 0 : scale * 22)],
  [DOUBLE, (n) => [0, -0, Number.NaN, -Infinity][n] ?? n / 4],
  [STRING, (n) => 'é'.repeat(n % 9) + String(n).slice(n % 2)],
  [arrayType(INT), (n) => [n % 3, null, n].slice(0, n % 4)],
  [structType([field('a', INT), field('b', STRING)]), (n) => [n % 5 === 0 ? null : n % 3, String(n % 2)]],
  [mapType(INT, INT), (n) => [0, 1].map((i) => [(n + i) % 2, n % 3])],
];

test.each(Array.from({ length: 40 }, (_, seed) => seed))('an index numbers keys as a Map does, seed %i', (seed) => {
  const random = seeded(seed);
  const kinds = random.times(1 + random.below(3), () => random.pick(KINDS));
  const types = kinds.map(([type]) => type);
  const textOf = (row) => row.map((value, i) => groupingKey(value, types[i])).join();
  const rowsAt = (scale) =>
    random.times(300, () =>
      kinds.map(([, make]) => (scale > 1 && random.chance(0.1) ? null : make(random.below(40), scale))),
    );
  function vectorsOf(rows) {
    const flat = types.map((type, i) =>
      vectorOf(
        rows.map((row) => row[i]),
        type,
      ),
    );
    return random.chance(0.5) ? flat : gather(flat, Int32Array.from(rows.keys()));
  }

  const index = new KeyIndex(types, false);
  const expected = new Map();
  const hashes = new Map();
  for (let scale = 0; scale < 6; scale++) {
    const rows = rowsAt(scale);
    withScratch(() => {
      const found = new KeyFinder(types, index.state).find(vectorsOf(rows), rows.length);
      expect([...found]).toEqual(rows.map((row) => expected.get(textOf(row)) ?? -1));
      const ownHashes = hashRows(vectorsOf(rows), types, rows.length);
      for (const [i, text] of rows.map(textOf).entries()) {
        if (!expected.has(text)) expected.set(text, expected.size);
        if (!hashes.has(text)) hashes.set(text, ownHashes[i]);
      }
      expect([...index.add(vectorsOf(rows), rows.length)]).toEqual(rows.map((row) => expected.get(textOf(row))));
      expect([...ownHashes]).toEqual(rows.map((row) => hashes.get(textOf(row))));
    });
  }
  const readers = index.keys().map((vector, i) => readerOf(vector, types[i]));
  expect(Array.from({ length: index.size }, (_, id) => textOf(readers.map((read) => read(id))))).toEqual([
    ...expected.keys(),
  ]);
});

test('a few texts are found among many, also those that share their length and ends', () => {
  const texts = Array.from({ length: 5000 }, (_, i) => [null, '', `${i}`, `head${i}tail`, `${i}-${i * 7}`][i % 5]);
  const sought = texts.filter((text, i) => text !== null && i % 101 < 3);
  const index = new KeyIndex([STRING], false);
  withScratch(() => {
    const ids = index.add([vectorOf(sought, STRING)], sought.length);
    const idOf = new Map(sought.map((text, i) => [text, ids[i]]));
    const found = new KeyFinder([STRING], index.state).find([vectorOf(texts, STRING)], texts.length);
    expect([...found]).toEqual(texts.map((text) => idOf.get(text) ?? -1));
  });
});
