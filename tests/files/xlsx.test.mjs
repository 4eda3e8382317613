// Workbooks. Those that are read are put together from XML here, so that they owe nothing to the library.
import { readFileSync } from 'node:fs';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { describe, expect } from 'vitest';
import { test } from './workspace.mjs';

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

/** Cells other than numbers, text and booleans are the end of their XML element. */
const date = (serial) => ({ xml: `s="1"><v>${serial}</v>` });
const formula = (text, stored) => ({ xml: `><f>${text}</f><v>${stored}</v>` });
const error = (name) => ({ xml: `t="e"><f>1/0</f><v>${name}</v>` });

function cellXml(cell, place) {
  if (cell === null) return '';
  if (typeof cell === 'object') return `<c r="${place}" ${cell.xml}</c>`;
  if (typeof cell === 'string') return `<c r="${place}" t="inlineStr"><is><t xml:space="preserve">${cell}</t></is></c>`;
  return `<c r="${place}" t="${typeof cell === 'boolean' ? 'b' : 'n'}"><v>${Number(cell)}</v></c>`;
}

function sheetXml(rows, lastRows) {
  const rowXml = (cells, i) =>
    `<row r="${i + 1}">${cells.map((cell, j) => cellXml(cell, `${'ABCDEFGH'[j]}${i + 1}`)).join('')}</row>`;
  return `<worksheet ${MAIN}><sheetData>${rows.map(rowXml).join('')}${lastRows}</sheetData></worksheet>`;
}

function relationsXml(targets) {
  const entries = targets.map(
    ([type, to], i) => `<Relationship Id="r${i}" Type="${RELATIONS}/${type}" Target="${to}"/>`,
  );
  return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${entries.join('')}</Relationships>`;
}

function workbook(sheets, { hidden, date1904 = 'false', lastRows = '' } = {}) {
  const named = Object.entries(Array.isArray(sheets) ? { Sheet1: sheets } : sheets);
  const list = named.map(
    ([name], i) =>
      `<sheet name="${name}" sheetId="${i + 1}" r:id="r${i}" state="${name === hidden ? 'hidden' : 'visible'}"/>`,
  );
  const parts = {
    '[Content_Types].xml': '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>',
    '_rels/.rels': relationsXml([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONS}"><workbookPr date1904="${date1904}"/><sheets>${list.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationsXml([
      ...named.map(([name], i) => [name === 'Chart' ? 'chartsheet' : 'worksheet', `${i}.xml`]),
      ['styles', 'styles.xml'],
    ]),
    'xl/styles.xml': `<styleSheet ${MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(named.map(([, rows], i) => [`xl/${i}.xml`, sheetXml(rows, lastRows)])),
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])));
}

const SALES = [
  ['city', 'day', 'amount'],
  ['Oslo', date(45_730), 1.5],
  ['Lima', date(45_731), 2],
];
const SALES_ROWS = [
  ['Oslo', '2025-03-14', 1.5],
  ['Lima', '2025-03-15', 2],
];
const ALL = "SELECT * FROM '~/t.xlsx'";

describe('reading', () => {
  test('cells keep their types, and formulas give their stored values', async ({ w }) => {
    w.write(
      't.xlsx',
      workbook([
        ['n', 'big', 'zip', 'ok', 'at', 'time', 'twice', 'typed'],
        [1, 2 ** 40, '00123', true, date(45_730.354_166_666_66), date(0.5), formula('A2*2', 2), 7],
        [null, 1, '12345', false, date(45_731), date(1.25), formula('A3*2', 0.5), '8'],
      ]),
    );
    expect(await w.columns(ALL)).toBe(
      'n int, big bigint, zip string, ok boolean, at timestamp_ntz, time string, twice double, typed int',
    );
    expect(await w.rows(ALL)).toEqual([
      [1, 2 ** 40, '00123', true, '2025-03-14T08:30:00', '12:00:00', 2, 7],
      [null, 1, '12345', false, '2025-03-15T00:00:00', '30:00:00', 0.5, 8],
    ]);
  });

  test('numbers and dates that were typed as text are read, and a column of several kinds is text', async ({ w }) => {
    const rows = [
      ['a', 'b', 'c', 'd', 'e'],
      [1.5, 5, date(45_730), '1,250.50', '14-Mar-2025'],
      ['n/a', '007', '15.03.2025', '(2.00)', '1-Apr-2025'],
    ];
    w.write('t.xlsx', workbook(rows));
    expect((await w.query(ALL)).arrays({ decimals: 'number' })).toEqual([
      ['1.5', '5', '2025-03-14', 1250.5, '2025-03-14'],
      ['n/a', '007', '2025-03-15', -2, '2025-04-01'],
    ]);
    expect(await w.rows("SELECT a FROM '~/t.xlsx' WITH (nullValue 'n/a')")).toEqual([[1.5], [null]]);
    expect((await w.rows(`${ALL} WITH (inferSchema false)`))[1]).toEqual(rows[2]);
    w.write('days.xlsx', workbook([['day'], ['03/04/2025']]));
    await expect(w.rows("FROM '~/days.xlsx'")).rejects.toThrow('dateOrder');
    expect(await w.rows("FROM '~/days.xlsx' WITH (dateOrder 'dmy')")).toEqual([['2025-04-03']]);
  });

  test('dates may count from 1904', async ({ w }) => {
    for (const date1904 of ['1', 'true']) {
      w.write(`${date1904}.xlsx`, workbook([['day'], [date(44_268)]], { date1904 }));
      expect(await w.rows(`FROM '~/${date1904}.xlsx'`)).toEqual([['2025-03-14']]);
    }
  });

  test('the sheet is the only visible one with values, or the one that is named', async ({ w }) => {
    const sheets = { Chart: [], Lists: [['a'], [1]], None: [], Sales: SALES };
    w.write('one.xlsx', workbook(sheets, { hidden: 'Lists' }));
    expect(await w.rows("FROM '~/one.xlsx'")).toEqual(SALES_ROWS);
    w.write('t.xlsx', workbook({ ...sheets, 'Q 2': [['b'], [2]] }));
    await expect(w.rows(ALL)).rejects.toThrow('It has Chart, Lists, None, Sales, Q 2.');
    expect(await w.rows(`${ALL} WITH (sheet 'q 2')`)).toEqual([[2]]);
    expect(await w.session.read.format('xlsx').option('sheet', 'Lists').load(w.path('t.xlsx')).collect()).toEqual([
      { a: 1 },
    ]);
    await expect(w.rows(`${ALL} WITH (sheet 'Sale')`)).rejects.toThrow('no sheet `Sale`. Did you mean `Sales`?');
    await expect(w.rows(`${ALL} WITH (sheet 'None')`)).rejects.toThrow('is empty');
  });

  test.for([
    ['a title', [['Sales'], ...SALES]],
    ['titles and a blank row', [['Sales by city'], ['Printed on', null], [date(45_800)], [], ...SALES]],
    ['a margin', [[], [null, 'Sales'], [], ...SALES.map((row) => [null, ...row])]],
    ['blank rows and columns', SALES.flatMap(([first, ...rest]) => [[first, null, ...rest], [' ']])],
  ])('a table with %s reads like a plain one', async ([, rows], { w }) => {
    w.write('t.xlsx', workbook(rows));
    expect(await w.columns(ALL)).toBe('city string, day date, amount double');
    expect(await w.rows(ALL)).toEqual(SALES_ROWS);
  });

  test.for([
    ['totals', [...SALES, ['Total', null, formula('SUM(C2:C3)', 3.5)]], 'totalsRow', "totalsRow 'skip'"],
    ['a note', [...SALES, [], ['Source: the shops']], "'A1:XFD3'", "range 'A1:C3'"],
    ['a heading over some columns', [[null, 'First quarter'], ...SALES], '`skipRows` to 1', 'skipRows 1'],
  ])('a table with %s asks for an option', async ([, rows, question, answer], { w }) => {
    w.write('t.xlsx', workbook(rows));
    await expect(w.rows(ALL)).rejects.toThrow(question);
    expect(await w.rows(`${ALL} WITH (${answer})`)).toEqual(SALES_ROWS);
  });

  test('a table may lack a header, or have declared columns', async ({ w }) => {
    w.write('t.xlsx', workbook(SALES.slice(1)));
    expect(await w.columns(ALL)).toBe('_c0 string, _c1 date, _c2 double');
    await w.query("CREATE TABLE t (city STRING, day STRING, amount DECIMAL(4, 2)) USING xlsx LOCATION '~/t.xlsx'");
    expect((await w.rows('FROM t'))[0]).toEqual(['Oslo', '2025-03-14', '1.50']);
  });

  test('an error, or a formula without a value, is named where its column is read', async ({ w }) => {
    w.write(
      't.xlsx',
      workbook([
        ['a', 'b', 'c'],
        [1, 5, 6],
        [2, error('#DIV/0!'), formula('A3', '')],
      ]),
    );
    expect(await w.rows("SELECT a FROM '~/t.xlsx'")).toEqual([[1], [2]]);
    await expect(w.rows("SELECT b FROM '~/t.xlsx'")).rejects.toThrow('B3 shows the error #DIV/0!');
    await expect(w.rows("SELECT c FROM '~/t.xlsx'")).rejects.toThrow('C3 has a formula without a stored value');
    expect((await w.rows(`${ALL} WITH (mode 'PERMISSIVE')`))[1]).toEqual([2, null, null]);
  });

  test('a folder of workbooks is one table, and its cache follows them', async ({ w }) => {
    w.write('in/a.xlsx', workbook(SALES));
    w.write('in/~$a.xlsx', 'the lock of an open workbook');
    await w.query("CACHE TABLE sales AS SELECT city, amount FROM '~/in'");
    w.write(
      'in/b.xlsx',
      workbook([
        ['amount', 'city'],
        [4, 'Rome'],
      ]),
    );
    expect(await w.rows('SELECT sum(amount), max(city) FROM sales')).toEqual([[7.5, 'Rome']]);
    w.write('in/c.csv', 'a\n1\n');
    expect(await w.rows("FROM '~/in'")).toEqual([[1]]);
  });

  test('formatting in the last cell of a sheet is ignored, and a value there is refused', async ({ w }) => {
    const lastRow = (cell) => ({ lastRows: `<row r="1048576"><c r="XFD1048576" s="1">${cell}</c></row>` });
    w.write('t.xlsx', workbook(SALES, lastRow('')));
    expect(await w.rows(ALL)).toEqual(SALES_ROWS);
    w.write('far.xlsx', workbook(SALES, lastRow('<v>1</v>')));
    await expect(w.rows("FROM '~/far.xlsx'")).rejects.toThrow(/LIMIT_EXCEEDED.WORKBOOK.*XFD1048576/);
    expect(await w.rows("FROM '~/far.xlsx' WITH (range 'A1:C')")).toEqual(SALES_ROWS);
  });

  test('a workbook that inflates past the limit is refused, also if it understates its size', async ({ w }) => {
    const stating = (byteCount, lastRows = ' '.repeat(1 << 20)) => {
      const bytes = Buffer.from(workbook(SALES, { lastRows }));
      // The sheet is the last entry of the archive's directory.
      bytes.writeUInt32LE(byteCount, bytes.lastIndexOf('PK\x01\x02') + 24);
      return bytes;
    };
    const noise = Buffer.from(Array.from({ length: 400_000 }, (_, i) => Math.sin(i) * 1e6));
    w.write('large.xlsx', stating(300 << 20, noise.toString('base64')));
    await expect(w.rows("FROM '~/large.xlsx'")).rejects.toThrow(
      /LIMIT_EXCEEDED.WORKBOOK.*inflates to more than \d+ MB/,
    );
    w.write('small.xlsx', stating(100));
    await expect(w.rows("FROM '~/small.xlsx'")).rejects.toThrow(/FAILED_READ_FILE.*exceeds limit of 100 bytes/);
    w.write('silent.xlsx', stating(0));
    await expect(w.rows("FROM '~/silent.xlsx'")).rejects.toThrow('does not state the size');
  });

  test('what is no workbook is named as that', async ({ w }) => {
    w.write('text.xlsx', 'a,b\n1,2\n');
    await expect(w.rows("FROM '~/text.xlsx'")).rejects.toThrow('no .xlsx workbook');
    expect(await w.rows("FROM '~/text.xlsx' WITH (format 'csv')")).toEqual([[1, 2]]);
    w.write('locked.xlsx', Buffer.from('d0cf11e0a1b11ae1', 'hex'));
    await expect(w.rows("FROM '~/locked.xlsx'")).rejects.toThrow('password');
    w.write('cut.xlsx', workbook(SALES).subarray(0, 500));
    await expect(w.rows("FROM '~/cut.xlsx'")).rejects.toThrow(/FAILED_READ_FILE.*cut.xlsx/);
  });
});

describe('writing', () => {
  const sheetOf = (path) => strFromU8(unzipSync(readFileSync(path))['xl/worksheets/sheet1.xml']);

  test("values come back, with times in the session's zone", async ({ w }) => {
    await w.query("SET TIME ZONE 'Europe/Oslo'");
    await w.query(`COPY (FROM VALUES
      (1, 5L, 1.25, 0.1F, true, DATE '2025-03-14', TIMESTAMP '2025-03-14 08:30:01.5Z'),
      (NULL, 9007199254740993L, NULL, NULL, NULL, DATE '1815-12-10', NULL) AS t(a, b, c, d, e, f, g))
      TO '~/t.xlsx' (sheet 'Q1 & Q2')`);
    expect((await w.query(`${ALL} WITH (sheet 'Q1 & Q2')`)).arrays({ bigint: true })).toEqual([
      [1, 5n, 1.25, 0.1, true, '2025-03-14', '2025-03-14T09:30:01.5'],
      [null, 9007199254740993n, null, null, null, '1815-12-10', null],
    ]);
  });

  test('text stays text, and is never a formula', async ({ w }) => {
    const texts = [
      '=1+1',
      '+1',
      '@SUM(A1)',
      '#N/A',
      '007',
      ' a ',
      'a\r\nb',
      '\x01',
      '_x0041_',
      '<f>&',
      '😀',
      'constructor',
    ];
    const frame = w.session.createDataFrame(texts.map((text) => ({ '=name': text })));
    await frame.write.format('xlsx').save(w.path('out'));
    expect(await w.session.read.format('xlsx').load(w.path('out')).collect()).toEqual(await frame.collect());
    expect(sheetOf(w.path(`out/${w.names('out').at(-1)}`))).not.toMatch(/<f|t="e"/);
  });

  test('many rows, and none', async ({ w }) => {
    await w.query("COPY (SELECT id, concat('row ', id) AS name FROM range(40000)) TO '~/t.xlsx'");
    expect(await w.rows("SELECT sum(id), max_by(name, id) FROM '~/t.xlsx'")).toEqual([[799_980_000, 'row 39999']]);
    await w.query("COPY (SELECT 1 AS a WHERE false) TO '~/t.xlsx'");
    expect([await w.columns(ALL), await w.rows(ALL)]).toEqual(['a string', []]);
  });

  test('what a sheet cannot hold is refused, and leaves the old file', async ({ w }) => {
    w.write('t.xlsx', workbook(SALES));
    const copy = (query, options = '') => w.query(`COPY (${query}) TO '~/t.xlsx' ${options}`);
    await expect(copy('FROM range(1000000000)')).rejects.toThrow('LIMIT_EXCEEDED.FILE_ROWS');
    await expect(copy("SELECT repeat('a', 40000)")).rejects.toThrow('32767 characters');
    await expect(copy('SELECT array(1) AS a')).rejects.toThrow('cannot hold `a`');
    await expect(copy('SELECT 1', "(sheet 'a/b')")).rejects.toThrow('1 to 31 characters');
    expect(await w.rows(ALL)).toEqual(SALES_ROWS);
  });

  test('CSV for a spreadsheet can start with a byte order mark', async ({ w }) => {
    await w.query("COPY (SELECT 'Tromsø' AS city) TO '~/t.csv' (bom true)");
    expect(w.read('t.csv')).toBe('\ufeffcity\nTromsø\n');
    expect(await w.columns("FROM '~/t.csv'")).toBe('city string');
  });
});
