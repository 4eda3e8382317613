// Reading Delta Lake tables: the log, checkpoints, column mapping, deletion vectors, partitions and statistics.
import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import {
  DeltaWriter,
  inlineVector,
  mapped,
  metadata,
  padded,
  protocol,
  removing,
  struct,
  withMetadata,
  withVector,
} from './delta-writer.mjs';
import { test } from './workspace.mjs';

const IDS = metadata({ id: 'long' });
const ids = (first, end) => `SELECT range AS id FROM range(${first}, ${end})`;
const idsIn = async (w) => (await w.rows('SELECT int(id) FROM delta.`~/t` ORDER BY 1')).flat();

/** Has the ids 0 to 2, from three commits, and a file with 9 that the last one removed. */
async function threeCommits(w) {
  const t = new DeltaWriter(w.path('t'));
  const [gone, ...adds] = await Promise.all([9, 0, 1, 2].map((id) => t.file(ids(id, id + 1))));
  t.commit(protocol(), IDS, adds[0], gone);
  t.commit(adds[1]);
  t.commit(removing(gone), adds[2]);
  return { t, adds, gone, all: [protocol(), IDS, ...adds, removing(gone)] };
}

test('every way to name a table reads what its log says', async ({ w }) => {
  await threeCommits(w);
  await w.query("CREATE TABLE named USING delta LOCATION '~/t'");
  await w.query("CREATE TABLE declared (ID BIGINT) USING DELTA OPTIONS (path '~/t')");
  await w.query("CREATE TABLE detected LOCATION '~/t'");
  await w.query("CREATE TEMPORARY VIEW brief USING delta OPTIONS (path '~/t')");
  for (const from of ['delta.`~/t`', "'~/t'", "'~/t' WITH (format 'delta')", 'named', 'declared', 'detected', 'brief'])
    expect(await w.rows(`SELECT int(sum(id)), int(count(*)) FROM ${from}`), from).toEqual([[3, 3]]);
  expect(Number(await w.session.read.format('delta').load(w.path('t')).count())).toBe(3);
  await expect(w.query("CREATE TABLE other (id INT) USING delta LOCATION '~/t'")).rejects.toThrow(/\(id BIGINT\)/);
  await expect(w.rows("SELECT * FROM delta.`~/t` WITH (readChangeFeed 'true')")).rejects.toThrow(/readChangeFeed/);
});

test('paths are URIs, and actions and fields that are unknown are passed over', async ({ w }) => {
  const t = new DeltaWriter(w.path('t'));
  const odd = await t.file(ids(0, 1), { name: 'a b/100%+é#.parquet' });
  const outside = await t.file(ids(1, 2), { name: '../far.parquet' });
  const gone = await t.file(ids(2, 3), { name: 'gone.parquet' });
  t.commit(
    protocol(),
    IDS,
    { novelty: {} },
    odd,
    { add: { ...outside.add, path: `file:${w.path('far.parquet')}`, x: 1 } },
    gone,
  );
  t.commit({ remove: { path: `file://${t.path('gone.parquet')}` } }, { cdc: { path: 'nowhere' } });
  expect(await idsIn(w)).toEqual([0, 1]);
  expect(await w.rows('SELECT input_file_name() FROM delta.`~/t` WHERE id = 1')).toEqual([
    [`file://${w.path('far.parquet')}`],
  ]);
});

describe('checkpoints', () => {
  const v2 = (extension) => async (t, all) => {
    await t.logFile('_sidecars/a b.parquet', all.slice(2, 3));
    await t.logFile('_sidecars/c.parquet', all.slice(3));
    const sidecars = ['a%20b.parquet', 'c.parquet'].map((path) => ({ sidecar: { path } }));
    await t.logFile(`${padded(2)}.checkpoint.${randomUUID()}.${extension}`, [
      protocol('v2Checkpoint'),
      IDS,
      ...sidecars,
    ]);
  };
  const part = (t, number, actions) =>
    t.logFile(`${padded(2)}.checkpoint.${padded(number, 10)}.${padded(2, 10)}.parquet`, actions);

  test.for([
    ['classic', (t, all) => t.checkpoint(all)],
    ['in parts', (t, all) => Promise.all([part(t, 1, all.slice(3)), part(t, 2, all.slice(0, 3))])],
    ['V2 in JSON', v2('json')],
    ['V2 in Parquet', v2('parquet')],
  ])('%s stands for the commits before it', async ([, write], { w }) => {
    const { t, all, adds } = await threeCommits(w);
    await write(t, all);
    t.cleanUp(2);
    expect(await idsIn(w)).toEqual([0, 1, 2]);
    t.commit(removing(adds[1]));
    expect(await idsIn(w)).toEqual([0, 2]);
  });

  test.for(['{"version":2,"parts":2}', '{"version":700}', '{"vers', ''])(
    'one that is incomplete or empty is passed over, as is the hint %j',
    async (hint, { w }) => {
      const { t, all } = await threeCommits(w);
      await part(t, 1, all.slice(0, 3));
      t.write(`_delta_log/${padded(1)}.checkpoint.parquet`, '');
      t.write('_delta_log/_last_checkpoint', hint);
      expect(await idsIn(w)).toEqual([0, 1, 2]);
    },
  );

  test('a missing sidecar is refused', async ({ w }) => {
    const { t, all } = await threeCommits(w);
    await v2('json')(t, all);
    rmSync(t.path('_delta_log/_sidecars/c.parquet'));
    await expect(idsIn(w)).rejects.toThrow(/DELTA_MALFORMED_LOG.*c\.parquet/);
  });

  test('statistics that are only stored as a struct skip files too', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const { add } = await t.file(ids(0, 3));
    const parsed = (min, max) => ({ numRecords: 3, minValues: { id: min }, maxValues: { id: max } });
    t.version = 0;
    await t.checkpoint(
      [
        protocol(),
        IDS,
        { add: { ...add, stats_parsed: parsed(0, 2) } },
        { add: { ...add, path: 'absent', stats_parsed: parsed(7, 9) } },
      ],
      'stats_parsed STRUCT(numRecords BIGINT, minValues STRUCT(id BIGINT), maxValues STRUCT(id BIGINT))',
    );
    expect(await w.rows('SELECT int(id) FROM delta.`~/t` WHERE id = 2')).toEqual([[2]]);
  });
});

test.for([
  ['DELTA_MISSING_DELTA_TABLE', (t) => rmSync(t.path('_delta_log'), { recursive: true })],
  ['DELTA_VERSIONS_NOT_CONTIGUOUS', (t) => rmSync(t.commitPath(1))],
  ['DELTA_TRUNCATED_TRANSACTION_LOG', (t) => t.cleanUp(0)],
  ['DELTA_MALFORMED_LOG.*line 2', (t) => truncateSync(t.commitPath(2), readFileSync(t.commitPath(2)).length - 9)],
  ['DELTA_MALFORMED_LOG.*empty', (t) => t.commit()],
  ['DELTA_MALFORMED_LOG.*without a path', (t) => t.commit({ add: { size: 1 } })],
  ['DELTA_MALFORMED_LOG.*size', (t) => t.commit({ add: { path: 'a', size: 1e18 } })],
  ['DELTA_MALFORMED_LOG.*URI', (t) => t.commit({ add: { path: '100%', size: 1 } })],
  ['DELTA_MALFORMED_LOG.*checkpoint', (t) => t.write(`_delta_log/${padded(1)}.checkpoint.parquet`, 'PAR1')],
  ['DELTA_MALFORMED_LOG.*schema', (t) => t.commit({ metaData: { schemaString: '{' } })],
  ['DELTA_MALFORMED_LOG.*partitioned', (t) => t.commit(metadata({ id: 'long' }, ['day']))],
  ['DELTA_STATE_RECOVER_ERROR.*metadata', (t) => t.checkpoint([protocol()])],
  ['DELTA_STATE_RECOVER_ERROR.*protocol', (t) => t.checkpoint([IDS])],
  ['DELTA_INVALID_PROTOCOL_VERSION', (t) => t.commit({ protocol: { minReaderVersion: 4, minWriterVersion: 7 } })],
  [
    'DELTA_UNSUPPORTED_FEATURES_FOR_READ.*: catalogManaged',
    (t) => t.commit(protocol('timestampNtz', 'catalogManaged')),
  ],
  ['DELTA_UNSUPPORTED_DATA_TYPES.*VARIANT', (t) => t.commit(protocol('variantType'), metadata({ v: 'variant' }))],
  [
    'DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE',
    (t) => t.commit(protocol('columnMapping'), metadata({ id: 'long' }, [], { 'delta.columnMapping.mode': 'hash' })),
  ],
  ['DELTA_UNSUPPORTED_PATH', (t) => t.commit({ add: { path: 's3://b/a.parquet', size: 1 } })],
  ['DELTA_FILE_NOT_FOUND', (t) => t.commit({ add: { path: 'absent.parquet', size: 9 } })],
])('%s is refused', async ([refusal, damage], { w }) => {
  await damage((await threeCommits(w)).t);
  await expect(idsIn(w)).rejects.toThrow(new RegExp(refusal));
});

test('features that concern only writers do not stand in the way', async ({ w }) => {
  const { t } = await threeCommits(w);
  t.commit({ protocol: { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ['novelty'] } });
  expect(await idsIn(w)).toEqual([0, 1, 2]);
});

describe('columns', () => {
  const nested = (outer, inner) => ({
    [outer]: mapped('integer', 1),
    p: mapped('string', 2),
    s: mapped(struct({ [inner]: mapped('integer', 4), y: mapped('string', 5) }), 3),
    list: mapped({ type: 'array', elementType: struct({ z: mapped('integer', 7) }) }, 6),
  });
  const ROW = `SELECT 1 "col-1", {'col-5': 'y', 'col-4': 4} "col-3", [{'col-7': 7}] "col-6"`;
  const ROW_WITH_IDS = `SELECT 1 "col-3", {'col-4': 'y', k: 4} one, [{k: 7}] two`;
  const FIELD_IDS = `FIELD_IDS {'col-3': 1, one: {__duckdb_field_id: 3, 'col-4': 5, k: 4},
    two: {__duckdb_field_id: 6, element: {__duckdb_field_id: 99, k: 7}}},`;

  test.for([
    ['name', ROW, ''],
    ['id', ROW_WITH_IDS, FIELD_IDS],
  ])('are mapped by %s, through renames and at any depth', async ([mode, query, options], { w }) => {
    const t = new DeltaWriter(w.path('t'));
    const shaped = (types) => metadata(types, ['p'], { 'delta.columnMapping.mode': mode });
    const add = await t.file(query, { options, partitionValues: { 'col-2': 'p' } });
    t.commit(protocol('columnMapping'), shaped(nested('a', 'x')), add);
    await w.query("CREATE TABLE t USING delta LOCATION '~/t'");
    await w.query('CACHE TABLE t');
    expect(await w.rows('SELECT * FROM t')).toEqual([[1, 'p', { x: 4, y: 'y' }, [{ z: 7 }]]]);
    t.commit(shaped({ ...nested('b c', 'w'), a: mapped('integer', 8) }));
    const renamed = 'SELECT `b c`, s.w, list.z, a FROM t WHERE s.w = 4';
    expect(await w.rows(renamed)).toEqual([[1, 4, [7], null]]);
    await w.query('UNCACHE TABLE t');
    expect(await w.rows(renamed)).toEqual([[1, 4, [7], null]]);
  });

  test('a file without ids is refused where they count, and the mode counts only with its feature', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    t.commit(
      protocol(),
      metadata({ id: mapped('long', 1) }, [], { 'delta.columnMapping.mode': 'id' }),
      await t.file(ids(0, 1)),
    );
    expect(await idsIn(w)).toEqual([0]);
    t.commit({ protocol: { minReaderVersion: 2, minWriterVersion: 5 } });
    await expect(idsIn(w)).rejects.toThrow(/DELTA_MISSING_FIELD_IDS/);
  });

  test('widen, and keep their comments and padding', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const widened = (fromType, toType) => withMetadata(toType, { 'delta.typeChanges': [{ fromType, toType }] });
    const types = {
      i: widened('integer', 'decimal(12,2)'),
      f: widened('float', 'double'),
      d: widened('date', 'timestamp_ntz'),
      c: withMetadata('string', { __CHAR_VARCHAR_TYPE_STRING: 'char(3)', comment: 'code' }),
      nothing: 'void',
    };
    const stats = {
      numRecords: 1,
      minValues: { i: 7, f: 0.7, d: '2020-01-02' },
      maxValues: { i: 7, f: 0.7, d: '2020-01-02' },
    };
    const add = await t.file("SELECT 7 i, 0.7::FLOAT f, DATE '2020-01-02' d, 'a  ' c", { stats });
    t.commit(protocol('typeWidening', 'timestampNtz'), metadata(types), add);
    const sql = "SELECT string(i), f, string(d) FROM delta.`~/t` WHERE i = 7 AND f < 0.7D AND c = 'a'";
    expect(await w.rows(sql)).toEqual([['7.00', Math.fround(0.7), '2020-01-02 00:00:00']]);
    expect((await w.rows('DESCRIBE delta.`~/t`')).slice(3)).toEqual([['c', 'char(3)', 'code']]);
    t.commit(metadata({ i: widened('string', 'integer') }));
    await expect(w.rows('TABLE delta.`~/t`')).rejects.toThrow(/DELTA_UNSUPPORTED_TYPE_CHANGE/);
  });

  test('of partitions keep their places, and take their types and values from the log', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const keys = {
      b: 'boolean',
      d: 'date',
      local: 'timestamp',
      utc: 'timestamp',
      n: 'decimal(5,2)',
      s: 'string',
      y: 'binary',
    };
    const values = {
      b: 'true',
      d: '2020-01-02',
      local: '2020-01-02 03:04:05.5',
      utc: '2020-01-02T03:04:05Z',
      n: '1E+2',
      s: '007',
      y: '\u0001',
    };
    t.commit(
      protocol(),
      metadata({ ...keys, id: 'long' }, Object.keys(keys)),
      await t.file("SELECT 1::BIGINT id, 'stored' s", { name: 's=wrong/a.parquet', partitionValues: values }),
      await t.file(ids(2, 3), { partitionValues: { b: null, d: '', s: '' } }),
    );
    await w.query("SET TIME ZONE '+02:00'");
    expect((await w.query('SELECT * FROM delta.`~/t`')).format('hive').trimEnd().split('\n')).toEqual([
      'true\t2020-01-02\t2020-01-02 03:04:05.5\t2020-01-02 05:04:05\t100.00\t007\t\u0001\t1',
      `${'NULL\t'.repeat(7)}2`,
    ]);
    t.commit({ add: { path: 'absent', size: 1, partitionValues: { d: '2021-01-01' } } });
    expect(await w.rows("SELECT int(id) FROM delta.`~/t` WHERE d < '2021-01-01' OR d IS NULL")).toEqual([[1], [2]]);
    t.commit({ add: { path: 'absent', size: 1, partitionValues: { d: 'soon' } } });
    await expect(idsIn(w)).rejects.toThrow(/DELTA_PARTITION_COLUMN_CAST_FAILED/);
  });
});

describe('deletion vectors', () => {
  const ROW_COUNT = 300_000;
  const range = (first, end, step = 1) =>
    Array.from({ length: Math.ceil((end - first) / step) }, (_, i) => first + i * step);
  // Sparse and dense containers, and a stretch that takes a whole row group.
  const DELETED = [0, 5, ...range(65_530, 90_000), ...range(131_072, 150_000, 3), 200_000, ROW_COUNT - 1];

  test('take out their rows in every encoding, across row groups and ranges of a file', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const { add } = await t.file(ids(0, ROW_COUNT), { options: 'ROW_GROUP_SIZE 10000,' });
    // The size in the log decides into how many splits the file is cut.
    let last = { add: { ...add, size: 200 << 20 } };
    t.commit(protocol('deletionVectors'), IDS, last);
    const byPath = () => ({
      ...t.storedVector(DELETED),
      storageType: 'p',
      pathOrInlineDv: `file:${t.path(t.lastVectorName)}`,
    });
    const vectors = [
      inlineVector(DELETED),
      inlineVector(DELETED, true),
      t.storedVector(DELETED, { prefix: 'ab', hasRuns: true }),
      byPath(),
    ];
    const sum = (ROW_COUNT * (ROW_COUNT - 1)) / 2 - DELETED.reduce((a, b) => a + b);
    for (const vector of vectors) {
      t.commit(withVector(last, vector), removing(last));
      last = withVector(last, vector);
      expect(await w.rows('SELECT int(count(*)) FROM delta.`~/t`')).toEqual([[ROW_COUNT - DELETED.length]]);
      expect(await w.rows('SELECT double(sum(id)) FROM delta.`~/t`')).toEqual([[sum]]);
      expect(await w.rows('SELECT int(id) FROM delta.`~/t` WHERE id IN (4, 5, 131072, 131073)')).toEqual([
        [4],
        [131_073],
      ]);
    }
  });

  test('are told apart in replay, and come through a checkpoint', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const add = await t.file(ids(0, 4));
    const [first, second] = [[1], [1, 2]].map((rows) => withVector(add, t.storedVector(rows, { hasRuns: true })));
    t.commit(protocol('deletionVectors'), IDS, first);
    t.commit(removing(first), second);
    t.commit(removing(add));
    expect(await idsIn(w)).toEqual([0, 3]);
    await t.checkpoint([protocol('deletionVectors'), IDS, second, removing(first)]);
    t.cleanUp(2);
    expect(await idsIn(w)).toEqual([0, 3]);
    t.commit(removing(second));
    expect(await idsIn(w)).toEqual([]);
  });

  test("in the older layout of the protocol's example are read", async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const pathOrInlineDv = 'wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L';
    const vector = { storageType: 'i', pathOrInlineDv, sizeInBytes: 40, cardinality: 6 };
    t.commit(protocol('deletionVectors'), IDS, withVector(await t.file(ids(0, 30)), vector));
    expect(await idsIn(w)).toEqual(range(0, 30).filter((id) => ![3, 4, 7, 11, 18, 29].includes(id)));
  });

  const withFlippedBit = (path) =>
    writeFileSync(
      path,
      readFileSync(path).map((byte, i, all) => (i === all.length - 5 ? byte ^ 1 : byte)),
    );

  test.for([
    ['checksum', (t) => withFlippedBit(t.path(t.lastVectorName))],
    ['cut short', (t) => truncateSync(t.path(t.lastVectorName), 50)],
    ['missing', (t) => rmSync(t.path(t.lastVectorName))],
    ['the log says 7', () => ({ cardinality: 7 })],
    ['the file lacks', () => inlineVector([4])],
    ['storage type', () => ({ storageType: 'x' })],
    ['Z85', () => ({ storageType: 'i', pathOrInlineDv: '~' })],
  ])('that are damaged are refused: %s', async ([reason, damage], { w }) => {
    const t = new DeltaWriter(w.path('t'));
    const vector = t.storedVector([1]);
    t.commit(protocol('deletionVectors'), IDS, withVector(await t.file(ids(0, 4)), { ...vector, ...damage(t) }));
    await expect(idsIn(w)).rejects.toThrow(new RegExp(`DELTA_.*${reason}`));
  });
});

describe('statistics', () => {
  test('spare the files that cannot match from being opened', async ({ w }) => {
    const t = new DeltaWriter(w.path('t'));
    const bounds = (id, s, d, n) => ({ id, s, d, n });
    const stats = {
      numRecords: 2,
      minValues: bounds(5, 'k', '2021-01-01', 5.25),
      maxValues: bounds(9, 'm', '2021-02-01', 9.5),
      nullCount: { id: 0, z: 2 },
    };
    t.commit(
      protocol(),
      metadata({ id: 'long', s: 'string', d: 'date', n: 'decimal(9,2)', z: 'integer' }),
      await t.file("SELECT 1::BIGINT id, 'x' s, DATE '2020-01-01' d, 5.24::DECIMAL(9, 2) n, 1 z"),
      { add: { path: 'absent', size: 1, stats: JSON.stringify(stats) } },
    );
    for (const condition of ['id < 5', "s > 'n'", "d = '2020-01-01'", 'n = 5.24', 'z = 1', 'id IS NULL OR id = 1'])
      expect(await w.rows(`SELECT int(id) FROM delta.\`~/t\` WHERE ${condition}`), condition).toEqual([[1]]);
    await expect(w.rows('SELECT * FROM delta.`~/t` WHERE id <= 5')).rejects.toThrow(/DELTA_FILE_NOT_FOUND/);
  });

  const LONG = 'x'.repeat(32);

  test.for([
    ['long', '9007199254740993', '9007199254740993', 'v = 9007199254740993'],
    ['long', '9223372036854775807', '9223372036854775807', 'v = 9223372036854775807'],
    ['decimal(38,20)', '0.12345678901234567891::DECIMAL(38, 20)', '0.12345678901234568', 'v = 0.12345678901234567891'],
    [
      'timestamp',
      "TIMESTAMPTZ '2020-01-01 00:00:00.000999Z'",
      '"2020-01-01T01:00:00.000+01:00"',
      "v > '2020-01-01 00:00:00.0005'",
    ],
    ['string', `'${LONG}yz'`, `"${LONG}"`, `v = '${LONG}yz'`],
    ['string', "'abcdef'", '"abc"', "v > 'abcd'"],
    ['double', "'NaN'::DOUBLE", '1.5', 'v > 2'],
    ['float', '0.7::FLOAT', '0.7', 'v < 0.7D'],
    ['integer', '5', '"five"', 'v = 5'],
    ['integer', '5', '{', 'v = 5'],
  ])('never hide the %s %s, logged as %s', async ([type, value, logged, condition], { w }) => {
    const t = new DeltaWriter(w.path('t'));
    const stats = `{"numRecords":1,"minValues":{"v":${logged}},"maxValues":{"v":${logged}},"nullCount":{"v":0}}`;
    t.commit(protocol(), metadata({ v: type }), await t.file(`SELECT ${value} AS v`, { stats }));
    expect(await w.rows(`SELECT 1 FROM delta.\`~/t\` WHERE ${condition}`)).toEqual([[1]]);
  });
});
