// Detection never changes a number or drops a row. Where it is in doubt, it names the option that settles it.
import { describe, expect } from 'vitest';
import { test } from './workspace.mjs';

/** The names and the rows, as lines. */
async function table(w, text, options = 'detect true') {
  w.write('t.csv', text);
  const result = await w.query(`SELECT * FROM '~/t.csv' WITH (${options})`);
  return [result.columns.map(({ name }) => name), ...result.arrays()].map((cells) => cells.join('|')).join(' / ');
}

const reads = (cases) =>
  test.for(cases)('%j is read', async ([text, expected, options], { w }) => {
    expect(await table(w, text, options)).toBe(expected);
  });

const asks = (cases) =>
  test.for(cases)('%j needs an option', async ([text, message, options, expected], { w }) => {
    await expect(table(w, text)).rejects.toThrow(message);
    expect(await table(w, text, options)).toBe(expected);
  });

describe('numbers and dates', () => {
  reads([
    ['a,n\nx,"12,400"\ny,7\n', 'a|n / x|12400 / y|7'],
    ['w,price\n3.500,"1.234,50"\n', 'w|price / 3.5|1234.5'],
    ['ip,price\n10.100.200.250,"1.234,50"\n', 'ip|price / 10.100.200.250|1234.5'],
    ['w;price\n3.500;2,5\n', 'w|price / 3500|2.5'],
    ['w\tprice\n3.500\t1.234,5\n', 'w|price / 3500|1234.5'],
    ['w,sizes\n3.500,"1,2,3"\n', 'w|sizes / 3.5|1,2,3'],
    ['a;b\n03/04/2025;13/04/2025\n', 'a|b / 2025-04-03|2025-04-13'],
  ]);
  asks([
    ['w,sizes\n3.500,"8,10"\n', /`sizes`.*decimalSeparator/, "decimalSeparator '.'", 'w|sizes / 3.5|8,10'],
    ['w|sizes\n3.500|8,10\n', /`sizes`.*decimalSeparator/, "decimalSeparator '.'", 'w|sizes / 3.5|8,10'],
    ['a,b\n03/04/2025,13/04/2025\n', /`a`.*dateOrder/, "dateOrder 'dmy'", 'a|b / 2025-04-03|2025-04-13'],
  ]);

  test("one file's decimal commas do not change the numbers of another", async ({ w }) => {
    w.write('t/a.csv', 'k,w\nx,3.500\n');
    w.write('t/b.csv', 'k;w\ny;2,5\n');
    await expect(w.rows("SELECT * FROM '~/t'")).rejects.toThrow(/decimalSeparator/);
  });
});

describe('the header', () => {
  reads([
    ['city,size,1999\nRome,3,0.5\n', 'city|size|1999 / Rome|3|0.5'],
    ['city,2000,2010,2020\nRome,7,8,9\n', 'city|2000|2010|2020 / Rome|7|8|9'],
    ['Rome,1999,3\nOslo,17,4\n', '_c0|_c1|_c2 / Rome|1999|3 / Oslo|17|4'],
    ['NA,-,3\n1,2,4\n', '_c0|_c1|_c2 / NA|-|3 / 1|2|4'],
    ['007,Bond\n008,Bill\n', '_c0|_c1 / 007|Bond / 008|Bill'],
  ]);
  asks([
    ['city;1999\nRome;7\n', /option `header`/, 'header true', 'city|1999 / Rome|7'],
    ['Rome,1950,2010\nOslo,7,8\n', /option `header`/, 'header false', '_c0|_c1|_c2 / Rome|1950|2010 / Oslo|7|8'],
    ['id,1,2\n7,0.5,0.25\n', /option `header`/, 'header true', 'id|1|2 / 7|0.5|0.25'],
  ]);
});

describe('titles', () => {
  reads([
    ['Stock list\nitem,n\nnail,3\n', 'item|n / nail|3'],
    ['Stock, May\n\nitem,place,n\nnail, shed,3\n', 'item|place|n / nail| shed|3'],
    ['Stock\n\nitem,place\nnail,shed\n', 'item|place / nail|shed'],
    ['Stock;\nAs of May;\n;\nitem;n\nnail;3\n', 'item|n / nail|3'],
  ]);
  asks([
    [
      'item\nnail\nbolt,big\nnut,4\n',
      /`skipRows` to 2 or to 0/,
      "skipRows 0, sep ',', mode 'PERMISSIVE'",
      'item / nail / bolt / nut',
    ],
    ['a,b\nc,d\n\ne,f,g\nh,i,j\n', /`skipRows` to 3/, 'skipRows 3', 'e|f|g / h|i|j'],
    [
      'Ann Lee,,\nBo,x,y\nCy,z,4\n',
      /skipRows/,
      'skipRows 0, header false',
      '_c0|_c1|_c2 / Ann Lee|| / Bo|x|y / Cy|z|4',
    ],
  ]);
});

describe('comments', () => {
  reads([
    [`${'# a "note, with; marks\n'.repeat(300)}a\tb\n1\t2\n`, 'a|b / 1|2'],
    ['#made today\n\n#by hand\nk,v\nx,y\n# half way\nz,w\n#end\n', 'k|v / x|y / z|w'],
    ['# from here, today\nk,n\nx,1\n', 'k|n / x|1'],
    ['# note\nn\n1\n', 'n / 1'],
    ['# note\n# x,y\n1,2\n', '# x|y / 1|2'],
    ['#,colour\n#fff,white\n# 2,black\n', '#|colour / #fff|white / # 2|black'],
    ['tag\n#sun\n#fun\n', 'tag / #sun / #fun'],
    ['k,v\n# x,y\n', 'k|v', "comment '#'"],
  ]);
  asks([
    ['# from here, today\nk,v\nx,y\n', /option `comment`/, "comment '#'", 'k|v / x|y'],
    ['#fff\n#000\nred\n', /option `comment`/, "comment '', header false", '_c0 / #fff / #000 / red'],
  ]);

  test('a short row that starts with # is malformed, and no comment', async ({ w }) => {
    await expect(table(w, 'a,b,c\n#1,x,y\n#2,x\n')).rejects.toThrow(/line 3.*2 fields/);
  });
});

describe('text after a closing quote', () => {
  reads([
    ['a,b\n"Old" Mill,1\n"x,y" z,2\n"x"y"z",3\n', 'a|b / "Old" Mill|1 / "x,y" z|2 / "x"y"z"|3'],
    ['a;b\n"Old" Mill;"1,5"\n', 'a|b / "Old" Mill|1.5'],
    ['a,b\n"x\\"y" z,1\n', 'a|b / "x"y" z|1'],
  ]);

  test('does not let an open quote swallow a row', async ({ w }) => {
    await expect(table(w, 'a,b\n1,"Old\n2,"New" Mill\n')).rejects.toThrow(/line 2.*text follows a closing quote/);
  });
});

// The answers are those of Spark 4.1.
describe("Spark's options", () => {
  reads([
    ['a,"",,x\n', '_c0|_c1|_c2|_c3 / a|E||x', "detect false, emptyValue 'E'"],
    ['a,""\nb,3\n', '_c0|_c1 / a|7 / b|3', "header false, emptyValue '7'"],
    ['6,"open,z\n7,b\n', '_c0|_c1 / 6|open,z / 7|b', 'detect false, multiLine false'],
    ['d\n2025-01-02\n', 'd / 2025-01-02T00:00:00Z', 'preferDate false'],
    ['v\n1.50\nbad\n', 'v / 1.5 / NaN', "nanValue 'bad'"],
    ['a,b\nxyz,1\n', 'a|b / xyz|1', 'maxColumns 2, maxCharsPerColumn 3, samplingRatio 0.1'],
  ]);

  test.for([
    ['maxColumns 1', /maxColumns/],
    ['maxCharsPerColumn 4', /line 2.*maxCharsPerColumn/],
    ["unescapedQuoteHandling 'RAISE_ERROR', mode 'PERMISSIVE'", /line 2.*RAISE_ERROR/],
  ])('%s raises an error', async ([options, message], { w }) => {
    await expect(table(w, 'a,b\n"x" y,1\n', options)).rejects.toThrow(message);
  });

  test('enableDateTimeParsingFallback', async ({ w }) => {
    w.write('t.csv', '02/01/2025\n2025-01-03\n');
    const options = { dateFormat: 'dd/MM/yyyy', enableDateTimeParsingFallback: true };
    const days = await w.session.read.schema('d DATE').csv(w.path('t.csv'), options).collect();
    expect(days).toEqual([{ d: '2025-01-02' }, { d: '2025-01-03' }]);
  });

  test.for([
    ["emptyValue 'E'", '" a ",E,,"x""y"'],
    ["emptyValue 'a,b', nullValue 'c,d'", '" a ","a,b","c,d","x""y"'],
    ['escapeQuotes false', '" a ","",,x"y'],
    ['ignoreLeadingWhiteSpace true, ignoreTrailingWhiteSpace true', 'a,"",,"x""y"'],
  ])('writing with %s', async ([options, line], { w }) => {
    await w.query(`COPY (SELECT ' a ', '', string(NULL), 'x"y') TO '~/t.csv' (header false, ${options})`);
    expect(w.read('t.csv')).toBe(`${line}\n`);
  });

  test('codec and charset are other names', async ({ w }) => {
    await w.query("COPY (SELECT 1 a) TO '~/t/' (format 'csv', codec 'gzip')");
    expect(w.names('t')[1]).toMatch(/\.csv\.gz$/);
    await expect(w.query("COPY (SELECT 1 a) TO '~/u.csv' (charset 'UTF-16')")).rejects.toThrow(/encoding/);
  });
});

test('a header of two rows is not read as data', async ({ w }) => {
  w.write('t.csv', 'Person,,Sums\nid,name,amount\n1,Ann,2.5\n2,Bo,3.5\n');
  await expect(w.rows("SELECT * FROM '~/t.csv'")).rejects.toThrow(/'id, name, amount'.*skipRows/);
  expect(await w.columns("SELECT * FROM '~/t.csv' WITH (skipRows 1)")).toBe('id int, name string, amount double');
  expect(await w.rows("SELECT * FROM '~/t.csv' WITH (skipRows 0)")).toHaveLength(3);
});
