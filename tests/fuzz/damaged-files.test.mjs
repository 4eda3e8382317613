// Files that are cut short or have bytes changed. DAMAGES=20000 makes the long run.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { duckdb } from '../files/workspace.mjs';
import { seeded } from '../support/random.mjs';
import { arraysOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';
import { faultOf } from './faults.mjs';

const DAMAGES_PER_TEST = Number(process.env.DAMAGES ?? 130) / 10;
const SEED = Number(process.env.SEED ?? 1);

const ROWS = `SELECT i, CAST(i % 7 AS INT) AS small, nullif('é "' || i % 5, 'é "0') AS label, 'row ' || i AS name, i / 4 AS ratio,
  CAST(i * 1.5 AS DECIMAL(25,2)) AS amount, DATE '2020-01-01' + CAST(i % 9 AS INT) AS day, i % 3 = 0 AS flag,
  to_timestamp(i * 999) AS moment, [i % 2, NULL] AS list, {'a': i % 4, 'b': ['x']} AS record, MAP {'k': i % 3} AS lookup FROM range(40) AS t(i)`;

const FILES = {
  'plain.parquet': '(COMPRESSION uncompressed)',
  'delta.parquet': '(COMPRESSION uncompressed, PARQUET_VERSION v2)',
  'snappy.parquet': '(COMPRESSION snappy)',
  'zstd.parquet': '(COMPRESSION zstd)',
  'rows.csv': '(HEADER)',
  'rows.csv.gz': '(HEADER, COMPRESSION none)',
  'lines.json': '(FORMAT json)',
  'array.json': '(FORMAT json, ARRAY true)',
};

function damaged(random, original) {
  const bytes = Buffer.from(original);
  const at = random.below(bytes.length);
  if (random.chance(0.1)) return bytes.subarray(0, at);
  if (random.chance(0.1)) return Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random.below(30))]);
  if (random.chance(0.25))
    return bytes.fill(random.pick([0, 0xff]), at, Math.min(bytes.length, at + 1 + random.below(6)));
  for (let count = 1 + random.below(3); count > 0; count--) {
    const place = random.below(bytes.length);
    bytes[place] = random.pick([
      bytes[place] ^ (1 << random.below(8)),
      random.below(256),
      random.pick(Buffer.from('"\\,\n{[]}')),
    ]);
  }
  return bytes;
}

test.each(Object.entries(FILES))('a damaged %s gives rows or a SqlError', { timeout: 0 }, async (name, options) => {
  const [folder, random, session] = [temporaryFolder(), seeded(SEED), await openSession()];
  await duckdb(`COPY (${ROWS}) TO '${join(folder, name)}' ${options}`);
  const written = readFileSync(join(folder, name));
  const original = name.endsWith('.gz') ? gzipSync(written) : written;
  const faults = [];
  for (let i = 0; i < DAMAGES_PER_TEST; i++) {
    const path = join(folder, `${i}-${name}`);
    writeFileSync(path, damaged(random, original));
    const source = `${name.split('.')[1]}.\`${path}\``;
    const sql = random.pick([`SELECT * FROM ${source}`, `SELECT to_json(struct(*)) FROM ${source} ORDER BY 1`]);
    const fault = await faultOf(async () => (await session.query(sql)).format('hive'));
    if (fault) faults.push(`${i}: ${fault}`);
    rmSync(path);
  }
  expect(faults).toEqual([]);
});

const ANSWER = 'SELECT count(*), sum(hash(id, label)), (SELECT sum(n) FROM totals), (SELECT * FROM top) FROM t';

async function filledStore() {
  const path = temporaryFolder();
  const session = await openSession(
    { path },
    "CREATE TABLE t USING parquet PARTITIONED BY (k) AS SELECT id, 'n' || id % 9 AS label, id % 2 AS k FROM range(200)",
    'CREATE VIEW top AS SELECT max(label) FROM t',
    'CACHE TABLE totals AS SELECT label, count(*) AS n FROM t GROUP BY label',
  );
  const expected = await arraysOf(session, ANSWER);
  await session.close();
  return { path, expected };
}

test.each(['.sqlite', '.parquet'])(
  'a store with a damaged %s file gives its rows or a SqlError',
  { timeout: 0 },
  async (ending) => {
    const [{ path: original, expected }, random] = [await filledStore(), seeded(SEED)];
    const faults = [];
    for (let i = 0; i < DAMAGES_PER_TEST; i++) {
      const path = temporaryFolder();
      cpSync(original, path, { recursive: true });
      const file = random.pick(filesUnder(path, ending));
      const bytes = readFileSync(file);
      // Most of a small SQLite file is unused, so the damage goes where there is something.
      const at = ending === '.sqlite' ? random.pick([...bytes.keys()].filter((place) => bytes[place] !== 0)) : 0;
      const part = ending === '.sqlite' ? bytes.subarray(at, at + 8) : bytes;
      writeFileSync(
        file,
        Buffer.concat([bytes.subarray(0, at), damaged(random, part), bytes.subarray(at + part.length)]),
      );
      const fault = await faultOf(async () => {
        const session = await Session.open({ path });
        try {
          expect(await arraysOf(session, ANSWER)).toEqual(expected);
        } finally {
          await session.close();
        }
      });
      if (fault) faults.push(`${i}: ${fault}`);
    }
    expect(faults).toEqual([]);
  },
);
