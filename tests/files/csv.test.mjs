import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { duckdb, test } from './workspace.mjs';

const CLEAN = 'name,price,sold\nZoë,1234.5,2025-03-14\n"Li, Bo",0.1,2025-01-02\n';
const SAVED = {
  'a byte order mark': `\ufeff${CLEAN}`,
  CRLF: CLEAN.replaceAll('\n', '\r\n'),
  'CR alone': CLEAN.replaceAll('\n', '\r'),
  'no last line break': CLEAN.trimEnd(),
  'blank rows': `\n${CLEAN.replace('\nZ', '\n\n,,\nZ')}  \n,,\n`,
  'a title': `Sales, spring\n\n${CLEAN}`,
  'a padded title': `Sales,,\n,,\n${CLEAN}`,
  tabs: 'name\tprice\tsold\nZoë\t1234.5\t2025-03-14\nLi, Bo\t0.1\t2025-01-02\n',
  'German spellings': 'name;price;sold\nZoë;1.234,50;14.03.2025\nLi, Bo;0,10;02.01.2025\n',
  'American spellings': 'name,price,sold\nZoë,"1,234.50",3/14/2025\n"Li, Bo",0.10,1/2/2025\n',
  'named months': 'name,price,sold\nZoë,1234.5,14-Mar-2025\n"Li, Bo",0.1,"January 2, 2025"\n',
  'spaces after commas': 'name, price, sold\nZoë, 1234.5, 2025-03-14\n"Li, Bo", 0.1, 2025-01-02\n',
  'a delimiter after each row': CLEAN.replaceAll('\n', ',\n'),
  "Excel's sep line": `sep=,\n${CLEAN}`,
  'UTF-16LE': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
  'UTF-16BE': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
  gzip: gzipSync(CLEAN),
};

describe('a file as people save it', () => {
  test.for(Object.keys(SAVED))('%s', async (name, { w }) => {
    w.write('t.csv', SAVED[name]);
    expect(await w.columns("SELECT * FROM '~/t.csv'")).toBe('name string, price double, sold date');
    expect(await w.rows("SELECT * FROM '~/t.csv'")).toEqual([
      ['Zoë', 1234.5, '2025-03-14'],
      ['Li, Bo', 0.1, '2025-01-02'],
    ]);
  });
});

describe('rows around the data', () => {
  const TOTALS = `${CLEAN}Total,1234.6,\n,,\n`;
  test.for([
    ['totalsRow', TOTALS],
    ['totalsRow', gzipSync(TOTALS)],
    ['totalsRow', Buffer.from(`\ufeff${TOTALS}`, 'utf16le')],
    ['unitsRow', CLEAN.replace('\n', '\n,EUR,\n')],
  ])('are settled by %s', async ([option, contents], { w }) => {
    w.write('t.csv', contents);
    await expect(w.rows("SELECT * FROM '~/t.csv'")).rejects.toThrow(option);
    expect(await w.rows(`SELECT count(*), max(price) FROM '~/t.csv' WITH (${option} 'skip')`)).toEqual([[2, 1234.5]]);
    expect(await w.rows(`SELECT count(*) FROM '~/t.csv' WITH (${option} 'keep')`)).toEqual([[3]]);
  });

  test('a category called Total is data', async ({ w }) => {
    w.write('t.csv', 'group,year,n\nMen,2024,1\nTotal,2024,3\nMen,2025,2\nTotal,2025,5\n');
    expect(await w.rows("SELECT count(*) FROM '~/t.csv'")).toEqual([[4]]);
  });
});

describe('inference keeps every value', () => {
  test.for([
    ['007', 'string'],
    ['+4930123456', 'string'],
    ['192.168.100.200', 'string'],
    ['1e999', 'string'],
    ['3000000000', 'bigint'],
    ['12345678901234567890', 'decimal(20,0)'],
    ['0.1234567890123456789', 'decimal(20,19)'],
    ['0.30000000000000004', 'double'],
  ])('%s', async ([text, type], { w }) => {
    w.write('t.csv', `v\n1\n${text}\n`);
    expect(await w.columns("SELECT * FROM '~/t.csv'")).toBe(`v ${type}`);
    expect((await w.rows("SELECT string(v) FROM '~/t.csv'"))[1]).toEqual([text]);
  });

  test('text in the millionth row', async ({ w }) => {
    w.write('t.csv', `v\n${'12\n'.repeat(999_999)}n/a\n`);
    expect(await w.rows("SELECT count(*), max(v) FROM '~/t.csv'")).toEqual([[1_000_000, 'n/a']]);
  });
});

test.for([
  ['d\n03/04/2025\n', /`d`.*03\/04\/2025.*dateOrder/, "dateOrder 'dmy'", '2025-04-03'],
  ['d\n03/04/2025\n', /dateFormat/, "dateFormat 'MM/dd/yyyy'", '2025-03-04'],
  ['n;\n1,234;\n', /`n`.*1,234.*decimalSeparator/, "decimalSeparator ','", 1.234],
  ['n;\n1,234;\n', /decimalSeparator/, "decimalSeparator '.'", 1234],
  ['n\n"3,10"\n', /`n`.*3,10.*number or a list/, "decimalSeparator '.'", '3,10'],
  ['n\t\n3,10\t\n', /decimalSeparator/, "decimalSeparator ','", 3.1],
  [Buffer.from('s\n\x80 Zo\xeb\n', 'latin1'), /Line 2.*`encoding`/, "encoding 'windows-1252'", '€ Zoë'],
])('what is ambiguous is refused until an option settles it (%#)', async ([text, message, option, value], { w }) => {
  w.write('t.csv', text);
  await expect(w.rows("SELECT * FROM '~/t.csv'")).rejects.toThrow(message);
  expect(await w.rows(`SELECT * FROM '~/t.csv' WITH (${option})`)).toEqual([[value]]);
});

test('timestamps are read as a cast reads them, and a time that the zone skips is kept', async ({ w }) => {
  await w.query("SET TIME ZONE 'Europe/Berlin'");
  const texts = [
    '2025-07-01 00:00:01',
    '2025-01-01T23:59:59.25Z',
    '2025-10-26 02:30:00',
    '1600-01-01 01:02:03.000004',
    '2025-01-01 10:00:00+05:30',
  ];
  w.write('t.csv', `t,s\n${texts.map((text) => `${text},x${text}\n`).join('')}`);
  expect(await w.rows("SELECT typeof(t), t = timestamp(substr(s, 2)) FROM '~/t.csv'")).toEqual(
    texts.map(() => ['timestamp', true]),
  );
  w.write('t.csv', 't\n2025-01-01 00:00:00\n2025-03-30 02:30:00\n');
  expect((await w.rows("SELECT typeof(t), string(t) FROM '~/t.csv'"))[1]).toEqual([
    'timestamp_ntz',
    '2025-03-30 02:30:00',
  ]);
});

test('decimal commas beside whole numbers and grouped thousands', async ({ w }) => {
  w.write('t.csv', 'a;b\n1,5;x\n2;x\n-0,125;x\n1.234;x\n12,345;x\n');
  expect((await w.rows("SELECT a FROM '~/t.csv'")).flat()).toEqual([1.5, 2, -0.125, 1234, 12.345]);
});

test('negative amounts as accountants write them', async ({ w }) => {
  w.write('t.csv', 'amount,note\n(1.50),(1)\n2.25-,(2)\n');
  expect(await w.rows("SELECT * FROM '~/t.csv'")).toEqual([
    [-1.5, '(1)'],
    [-2.25, '(2)'],
  ]);
});

test.for([
  ['1,2\n3,4\n', '_c0 int, _c1 int', 2],
  ['FR,1990,2001\nDE,1985,1999\n', '_c0 string, _c1 int, _c2 int', 2],
  ['1,n/a\n2,5\n', '_c0 int, _c1 string', 2],
  ['tags\na;b\nc;d\n', 'tags string', 2],
  ['full name,\nAnn Lee,x\nBo,y\n', 'full name string, _c1 string', 2],
  ['land,2020,2021\nFR,1.5,2.5\n', 'land string, 2020 double, 2021 double', 1],
  ['land,2025-01-31\nFR,7\n', 'land string, 2025-01-31 int', 1],
])('no row of %j is mistaken for a title or header', async ([text, columns, rowCount], { w }) => {
  w.write('t.csv', text);
  expect(await w.columns("SELECT * FROM '~/t.csv'")).toBe(columns);
  expect(await w.rows("SELECT * FROM '~/t.csv'")).toHaveLength(rowCount);
});

test("USING csv keeps Spark's defaults", async ({ w }) => {
  w.write('t.csv', 'a,b\n1,"say \\"hi\\""\n');
  expect(await w.columns('SELECT * FROM csv.`~/t.csv`')).toBe('_c0 string, _c1 string');
  expect(await w.rows('SELECT * FROM csv.`~/t.csv` WITH (header true, inferSchema true)')).toEqual([[1, 'say "hi"']]);
});

test('a malformed row is an error unless a mode says otherwise', async ({ w }) => {
  w.write('t.csv', 'a,b\n"x\ny",1\nz,two\nshort\n');
  const read = async (mode, columns = '') => {
    await w.query(
      `CREATE OR REPLACE TEMP VIEW t (a STRING, b INT ${columns}) USING csv OPTIONS (path '~/t.csv', header true ${mode})`,
    );
    return w.rows('SELECT * FROM t');
  };
  await expect(read('')).rejects.toThrow(/t\.csv, line 5, column `b`: the row has 1 field/);
  expect(await read(", mode 'DROPMALFORMED'")).toEqual([['x\ny', 1]]);
  expect(await w.rows('SELECT count(*) FROM t')).toEqual([[1]]);
  expect(await read(", mode 'PERMISSIVE'", ', _corrupt_record STRING')).toEqual([
    ['x\ny', 1, null],
    ['z', null, 'z,two'],
    ['short', null, 'short'],
  ]);
  w.write('t.csv', 'a,b\n"x\ny",1\nz,two\n');
  await expect(read('')).rejects.toThrow(/line 4, column `b`: 'two' is not a valid INT/);
  w.write('t.csv', 'a,b\nx,1\n"open,2\ny,3\n');
  await expect(read('')).rejects.toThrow(/line 3, column `a`: a quote is never closed/);
});

test('files are matched by name, also in a cached folder', async ({ w }) => {
  w.write('t/1.csv', 'a,b\n1,x\n');
  await w.query("CACHE TABLE c AS SELECT * FROM '~/t'");
  w.write('t/2.csv', 'c;B;a\ntrue;y;2.5\n');
  expect(await w.rows('SELECT * FROM c')).toEqual([
    [1, 'x', null],
    [2.5, 'y', true],
  ]);
});

test('splits never cut a quoted line break', async ({ w }) => {
  const note = (i) => `${'7,"fake"\n'.repeat(i % 23)}end`;
  const count = 300_000;
  w.write(
    't.csv',
    `id,note,size\n${Array.from({ length: count }, (_, i) => `${i},"${note(i).replaceAll('"', '""')}",${i % 9}" nail\n`).join('')}`,
  );
  const length = Array.from({ length: count }, (_, i) => note(i).length).reduce((a, b) => a + b);
  await w.query("CACHE TABLE c AS SELECT * FROM '~/t.csv'");
  expect((await w.query('SHOW CACHE')).rows()[0].partitions).toBeGreaterThan(1);
  expect(await w.rows('SELECT count(*), sum(id), sum(length(note)) FROM c')).toEqual([
    [count, (count * (count - 1)) / 2, length],
  ]);
});

test('of malformed rows in several parts, the first is named', async ({ w }) => {
  const rows = `1,${'x'.repeat(1000)}\n`.repeat(17_000);
  w.write('t.csv', `a,b\n${rows.slice(0, 1003 * 5000)}short\n${rows}short\n${rows}`);
  await expect(w.rows("SELECT * FROM '~/t.csv'")).rejects.toThrow(/line 5002, column `b`/);
});

test('any text survives COPY, for Hearth and for DuckDB', async ({ w }) => {
  const text = fc.string({ unit: fc.constantFrom(...'a1,;"\\\n\r\t #é😀'), minLength: 1 });
  const rows = [['x', 'y'], [null, null], ...fc.sample(fc.tuple(text, text), { seed: 7, numRuns: 300 })];
  w.write('in.json', rows.map(([a, b]) => JSON.stringify({ a, b })).join('\n'));
  await w.query("COPY (SELECT * FROM '~/in.json') TO '~/out.csv'");
  expect(await w.rows("SELECT * FROM '~/out.csv'")).toEqual(rows);
  expect(
    await duckdb(`FROM read_csv('${w.path('out.csv')}', header = true, delim = ',', escape = '"', new_line = '\\n')`),
  ).toEqual(rows);
});

test('escapeFormulas makes text inert and leaves numbers alone', async ({ w }) => {
  await w.query("COPY (SELECT '=1+1' AS `@a`, -5 AS n) TO '~/t.csv' (escapeFormulas true)");
  expect(await w.rows('SELECT * FROM csv.`~/t.csv`')).toEqual([
    ["'@a", 'n'],
    ["'=1+1", '-5'],
  ]);
});
