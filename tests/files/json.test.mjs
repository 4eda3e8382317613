import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { duckdb, test } from './workspace.mjs';

const RECORDS = [
  { id: 1, tags: ['a}', 'b"'], at: { x: 0.1 } },
  { id: 2, tags: [], at: null },
];
const LINES = RECORDS.map((record) => JSON.stringify(record)).join('\n');
const SAVED = {
  lines: LINES,
  'CRLF, blank lines and a byte order mark': `\ufeff${LINES.replace('\n', '\r\n\r\n')}\r\n`,
  'an array': JSON.stringify(RECORDS),
  'an indented array': JSON.stringify(RECORDS, null, 2),
  'indented objects': RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n'),
  gzip: gzipSync(LINES),
};

test.for(Object.keys(SAVED))('reads %s', async (name, { w }) => {
  w.write('t.json', SAVED[name]);
  expect((await w.query("SELECT * FROM '~/t.json'")).rows()).toEqual(RECORDS);
});

test('inference joins what the parts of a large file hold', async ({ w }) => {
  const padding = 'x'.repeat(1000);
  w.write('t.json', `${`{"n":1,"p":"${padding}"}\n`.repeat(20_000)}{"n":1.5,"late":["2025-03-04"]}`);
  w.write('t.csv', `n,p\n${`1,${padding}\n`.repeat(20_000)}1.5,y`);
  expect(await w.columns("SELECT * FROM '~/t.json'")).toBe('n double, p string, late array<date>');
  expect(await w.columns("SELECT * FROM '~/t.csv'")).toBe('n double, p string');
});

test('inference keeps every value', async ({ w }) => {
  w.write('t.json', '{"z":12345678901234567890,"m":1,"d":NaN,"__proto__":"007"}\n{"z":1,"m":{"k":1.50},"d":2}');
  expect(await w.columns('SELECT * FROM json.`~/t.json`')).toBe(
    '__proto__ string, d double, m string, z decimal(20,0)',
  );
  expect(await w.rows("SELECT * FROM '~/t.json'")).toEqual([
    ['12345678901234567890', '1', Number.NaN, '007'],
    ['1', '{"k":1.50}', 2, null],
  ]);
});

test('a malformed record names its place, unless a mode says otherwise', async ({ w }) => {
  w.write('t.json', '{"a":1}\n{"a":oops}\n');
  await expect(w.rows("SELECT * FROM '~/t.json'")).rejects.toThrow(/t\.json, line 2, column 6/);
  expect(await w.rows("SELECT * FROM '~/t.json' WITH (mode 'PERMISSIVE')")).toEqual([
    [1, null],
    [null, '{"a":oops}'],
  ]);
  w.write('cut.json', '[{"a":1},\n');
  await expect(w.rows("SELECT * FROM '~/cut.json'")).rejects.toThrow(/cut\.json, line 2/);
});

test('values survive a JSON table, and DuckDB reads them', async ({ w }) => {
  const values =
    "SELECT 1.50 d, X'00FF' b, TIMESTAMP '2025-01-02 03:04:05.123456' t, map(1, array('x', NULL)) m, double('inf') i";
  await w.query(`CREATE TABLE t USING json LOCATION '~/t' AS ${values}`);
  expect(await w.rows('SELECT * FROM t')).toEqual(await w.rows(values));
  expect(await duckdb(`SELECT d, b FROM '${w.path('t/*.json')}'`)).toEqual([[1.5, 'AP8=']]);
});

test.for([
  ['allowComments true', '// it\'s {\n{"a": /* ] */ 7}\n'],
  ['allowComments true', '/* it\'s */ [\n{"a": 7 // }\n}]'],
  ['allowUnquotedFieldNames true', '{a: 7}'],
  ['allowNumericLeadingZeros true', '{"a": 007}'],
  ['allowBackslashEscapingAnyCharacter true', '{"\\a": 7}'],
  ['dropFieldIfAllNull true', '{"a": 7, "b": null, "c": [null], "d": {"e": ""}}'],
])('the option %s', async ([option, text], { w }) => {
  w.write('t.json', text);
  expect((await w.query(`SELECT * FROM '~/t.json' WITH (${option})`)).rows()).toEqual([{ a: 7 }]);
});

test.for([
  ['allowSingleQuotes', "{'a': 7}"],
  ['allowNonNumericNumbers', '{"a": NaN}'],
  ['allowUnquotedControlChars', '{"a": "\t"}'],
])('%s can be turned off', async ([option, text], { w }) => {
  w.write('t.json', text);
  expect(await w.rows("SELECT * FROM '~/t.json'")).toHaveLength(1);
  await expect(w.rows(`SELECT * FROM '~/t.json' WITH (${option} false)`)).rejects.toThrow(/MALFORMED_RECORD/);
});

test('the options for writing', async ({ w }) => {
  await w.query("COPY (SELECT 'é😀' a) TO '~/t.json' (lineSep '\\r\\n', writeNonAsciiCharacterAsCodePoint true)");
  expect(w.read('t.json')).toBe('{"a":"\\u00E9\\uD83D\\uDE00"}\r\n');
});
