// A long record is read a piece at a time. That must never show, and no record may end the process.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { expect } from 'vitest';
import { test } from './workspace.mjs';

const LONG_GAP = ' '.repeat(140_000);
const TYPES = [
  'STRING',
  'ARRAY<INT>',
  'ARRAY<STRUCT<a: STRING, b: ARRAY<DOUBLE>>>',
  'MAP<STRING, ARRAY<STRING>>',
  'MAP<INT, STRING>',
  'STRUCT<a: MAP<STRING, INT>, b: STRUCT<a: BOOLEAN>>',
];

/** JSON text with a `~` wherever spaces may stand. Names may repeat. */
const { value: templates } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, tie('scalar'), tie('array'), tie('object'), tie('object')),
  scalar: fc.constantFrom('null', '1', '2.50', 'true', '"é,]\\"}"', "'x\"'"),
  array: fc.array(tie('value'), { maxLength: 3 }).map((items) => `[~${items.join('~,~')}]`),
  object: fc
    .array(fc.tuple(fc.constantFrom('a', 'b', 'A', '1', '2'), tie('value')), { maxLength: 3 })
    .map((members) => `{~${members.map(([name, value]) => `"${name}":~${value}`).join('~,')}}`),
}));

/** The same text without and with long gaps, in a tenth of the places and at least in the first. */
function shortAndLong(template, seed) {
  let place = 0;
  return [
    template.replaceAll('~', ''),
    template.replaceAll('~', () => (place++ % 10 === seed % 10 || place === 1 ? LONG_GAP : '')),
  ];
}

test('a long record gives the rows of a short one', async ({ w }) => {
  const lines = fc.sample(templates, { seed: 3, numRuns: 60 }).map((value, i) => shortAndLong(`{~"v":${value}}`, i));
  w.write('short.json', lines.map(([short]) => short).join('\n'));
  w.write('long.json', lines.map(([, long]) => long).join('\n'));
  const read = (name, schema, mode) => {
    const reader = w.session.read.options({ mode, multiLine: false });
    return (schema ? reader.schema(schema) : reader).json(w.path(name)).collect();
  };
  for (const schema of [undefined, ...TYPES.map((type) => `v ${type}`)])
    for (const mode of ['PERMISSIVE', 'DROPMALFORMED'])
      expect(await read('long.json', schema, mode), schema).toEqual(await read('short.json', schema, mode));
});

test.for([
  '[1,~,2]',
  '[1~,,2]',
  '[1,~2}',
  '[[~1]~[~2]]',
  '[1 [~2]]',
  '[[~1] 2]',
  '{"a"~,"b":1}',
  '{[~1]:2}',
  '[~1',
  '[~1]]',
])('a long record is malformed like a short one: %s', async (template, { w }) => {
  w.write('t.json', `{"v":0}\n{"v":${template.replaceAll('~', LONG_GAP)}}\n{"v":[1${LONG_GAP},]}`);
  await expect(w.rows("SELECT * FROM '~/t.json'")).rejects.toThrow(/MALFORMED_RECORD.*line 2/);
  const rows = await w.rows("SELECT v, length(_corrupt_record) > 140000 FROM '~/t.json' WITH (mode 'PERMISSIVE')");
  expect(rows).toEqual([
    ['0', null],
    [null, true],
    ['[1]', null],
  ]);
});

const many = (count, textOf) => Array.from({ length: count }, (_, i) => textOf(i)).join(',');

test('a long line with an array gives a record for each element', async ({ w }) => {
  w.write('t.json', `{"n":1}\n[${many(50_000, () => '{"n":2}')}]\n{"n":3}`);
  expect(await w.rows("SELECT count(*), sum(n) FROM '~/t.json'")).toEqual([[50_002, 100_004]]);
});

test.for([
  ['a document', 't.json', () => `{"v":[${many(300_000, (i) => `{"id":${i},"at":[1.5,2]}`)}]}`, 'size(v)', /^300000$/],
  [
    'an object keyed by data',
    't.json',
    () => `{"v":{${many(200_000, (i) => `"k${i}":{"a":"b"}`)}}}`,
    'size(v)',
    /^200000$/,
  ],
  ['a string of escapes', 't.json', () => `{"v":"${'a\\n'.repeat(3e6)}"}`, 'length(v)', /^6000000$/],
  [
    'short records with many names',
    't.json',
    () => `[${many(30_000, (i) => `{"v":{"k${i % 1000}":1}}`)}]`,
    'count(v)',
    /^30000$/,
  ],
  [
    'too many values',
    't.json',
    () => `{"v":[${'1,'.repeat(5e6)}1]}`,
    'size(v)',
    /LIMIT_EXCEEDED.RECORD.*line 1.*values/,
  ],
  ['too many names', 't.json', () => `{${many(500_000, (i) => `"k${i}":[1]`)}}`, '1', /LIMIT_EXCEEDED.RECORD.*names/],
  ['too long a string', 't.json', () => `{"v":"${'é'.repeat(1e7)}"}`, '1', /LIMIT_EXCEEDED.RECORD.*string/],
  [
    'a long field',
    't.csv',
    () => `n,v\n1,"${'a,""\n'.repeat(1e6)}"\n${'2,b\n'.repeat(1e6)}`,
    'sum(length(v))',
    /^5000000$/,
  ],
  ['too long a record', 't.csv', () => `n,v\n1,2\n3,"${'a'.repeat(2e7)}`, '1', /LIMIT_EXCEEDED.RECORD.*line 3/],
])('%s is read or refused in a small heap', async ([, name, contents, expression, outcome], { w }) => {
  w.write(name, contents());
  const sql = `SELECT ${expression} FROM '${w.path(name)}'`;
  const command = ['--max-old-space-size=128', 'dist/cli.js', '--memory', '64MB', '--format', 'hive', '-S', '-e', sql];
  const { stdout, stderr } = await promisify(execFile)(process.execPath, command).catch((error) => error);
  expect((stdout || stderr).trim()).toMatch(outcome);
});

test('a CSV record with too many fields is refused', async ({ w }) => {
  w.write('t.csv', `a,b\n${','.repeat(17e6)}1\n`);
  await expect(w.rows("SELECT * FROM '~/t.csv'")).rejects.toThrow(/line 2.*16 million delimiters/);
});
