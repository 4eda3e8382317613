// Footers as other writers leave them. Each test rewrites that of a file from hyparquet-writer.
import {
  DurationMillisecond,
  DurationNanosecond,
  DurationSecond,
  Field,
  Int64,
  List,
  Schema,
  Table,
  tableToIPC,
} from 'apache-arrow';
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { serializeTCompactProtocol } from 'hyparquet-writer/src/thrift.js';
import { expect } from 'vitest';
import { duckdb, test } from './workspace.mjs';

/** `change` gets the footer's Thrift fields, and the statistics of its first chunk. */
function withFooter(file, change) {
  const bytes = Buffer.from(file);
  const start = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
  const footer = deserializeTCompactProtocol({ view: new DataView(new Uint8Array(bytes).buffer), offset: start });
  change(footer, footer.field_4[0].field_1[0].field_3.field_12);
  const writer = new ByteWriter();
  serializeTCompactProtocol(writer, footer);
  writer.appendUint32(writer.offset);
  return Buffer.concat([bytes.subarray(0, start), writer.getBytes(), Buffer.from('PAR1')]);
}

const fileOf = (data, element, kvMetadata) =>
  parquetWriteBuffer({
    columnData: [{ name: 'v', data }],
    schema: [
      { name: 'root', num_children: 1 },
      { name: 'v', repetition_type: 'OPTIONAL', ...element },
    ],
    kvMetadata,
  });
const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8' };

test.for([
  ['are missing', (footer) => delete footer.field_7],
  ['are of an unknown kind', (footer) => Object.assign(footer, { field_7: [{ field_9: {} }] })],
])('bounds are not used if the column orders %s', async ([, change], { w }) => {
  const withSignedBounds = (footer, statistics) => {
    Object.assign(statistics, { field_6: Buffer.from('a'), field_5: Buffer.from('b') });
    change(footer);
  };
  w.write('t.parquet', withFooter(fileOf(['a', 'é', 'b'], TEXT), withSignedBounds));
  expect(await w.rows("SELECT v FROM '~/t.parquet' WHERE v = 'é'")).toEqual([['é']]);
});

test.for([
  ['parquet-cpp version 1.5.1-SNAPSHOT', 1],
  ['parquet-cpp-arrow version 3.0.0', 1],
  ['parquet-cpp-arrow version 14.0.2', 0],
])('the decimal bounds of %s', async ([createdBy, rowCount], { w }) => {
  const decimal = { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 2, converted_type: 'DECIMAL', precision: 4, scale: 0 };
  const change = (footer, statistics) => {
    footer.field_6 = Buffer.from(createdBy);
    Object.assign(statistics, { field_6: Uint8Array.of(0, 1), field_5: Uint8Array.of(0, 2) });
  };
  w.write('t.parquet', withFooter(fileOf([1n, 2n, 200n], decimal), change));
  expect(await w.rows("SELECT v FROM '~/t.parquet' WHERE v = 200")).toHaveLength(rowCount);
});

test('a column without values merges with any type', async ({ w }) => {
  w.write('t/1.parquet', Buffer.from(fileOf([null], { type: 'INT32', logical_type: { type: 'NULL' } })));
  expect(await w.columns("SELECT * FROM '~/t'")).toBe('v int');
  await duckdb(`COPY (SELECT NULL::DOUBLE v) TO '${w.path('t/2.parquet')}'`);
  expect(await w.columns("SELECT * FROM '~/t/2.parquet'")).toBe('v double');
  await duckdb(`COPY (SELECT ['x'] v) TO '${w.path('t/3.parquet')}'`);
  expect(await w.rows("SELECT * FROM '~/t'")).toEqual([[null], [null], [['x']]]);
  await duckdb(`COPY (SELECT unnest([NULL, 1]) v) TO '${w.path('t/4.parquet')}'`);
  await expect(w.rows("SELECT * FROM '~/t'")).rejects.toThrow(/CANNOT_MERGE_SCHEMAS.*4\.parquet/);
});

const arrowSchema = (...fields) => Buffer.from(tableToIPC(new Table(new Schema(fields), []))).toString('base64');

test('durations keep their unit', async ({ w }) => {
  for (const [i, [type, value]] of [
    [new DurationSecond(), 90n],
    [new DurationMillisecond(), 90_000n],
    [new DurationNanosecond(), 90_000_000_000n],
  ].entries()) {
    const metadata = [{ key: 'ARROW:schema', value: arrowSchema(new Field('v', type)) }];
    w.write(`t/${i}.parquet`, Buffer.from(fileOf([value], { type: 'INT64' }, metadata)));
  }
  expect(await w.rows("SELECT count(*) FROM '~/t' WHERE v = INTERVAL '90' SECOND")).toEqual([[3]]);
  expect(await w.session.read.schema('v BIGINT').parquet(w.path('t/0.parquet')).collect()).toEqual([{ v: 90 }]);
});

test('a duration is found within a list, and a damaged Arrow schema is passed over', async ({ w }) => {
  const list = new List(new Field('item', new DurationSecond()));
  const read = async (schema) => {
    await duckdb(
      `COPY (SELECT 5::BIGINT n, [7::BIGINT] v) TO '${w.path('t.parquet')}' (KV_METADATA {'ARROW:schema': '${schema}'})`,
    );
    return w.columns("SELECT * FROM '~/t.parquet'");
  };
  const schema = arrowSchema(new Field('n', new Int64()), new Field('v', list));
  expect(await read(schema)).toBe('n bigint, v array<interval day to second>');
  expect(await read(schema.slice(0, 60))).toBe('n bigint, v array<bigint>');
});

test.for([
  ['StructType(List(StructField(v,StringType,true)))', 'v string'],
  [
    'StructType(ArrayBuffer(StructField(x,MapType(StringType,DecimalType(4,1),true),false), StructField(v,StringType,true)))',
    'v string',
  ],
  ['no schema at all', 'v binary'],
])("Spark's schema as %s", async ([value, columns], { w }) => {
  const metadata = [{ key: 'org.apache.spark.sql.parquet.row.metadata', value }];
  w.write('t.parquet', Buffer.from(fileOf([Buffer.from('é')], { type: 'BYTE_ARRAY' }, metadata)));
  expect(await w.columns("SELECT * FROM '~/t.parquet'")).toBe(columns);
  expect(await w.rows("SELECT string(v) FROM '~/t.parquet' WHERE v = 'é'")).toEqual([['é']]);
});
