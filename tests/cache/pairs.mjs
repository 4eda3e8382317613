// Draws a cached plan and a query that is often, but not always, answerable from it.

const COLUMNS = {
  a: { k: 'int', x: 'int', d: 'decimal', s: 'string', day: 'date', f: 'double' },
  b: { k: 'int', y: 'int', t: 'string' },
  c: { y: 'int', z: 'int' },
};

const CONSTANTS = {
  int: ['0', '1', '2', '3', '4', '2.5', '2L'],
  decimal: ['0.5', '1', '1.50', '1.505', '2.25'],
  string: ["'a'", "'b'", "'B'", "'ab'", "''"],
  date: ["DATE '2023-12-31'", "DATE '2024-01-01'", "'2024-06-01'"],
  double: ['0D', '-0D', '1.5D', "double('NaN')"],
};
const STORED = { ...CONSTANTS, int: ['0', '1', '2', '3', '4'], date: ["'2023-12-31'", "'2024-01-01'", "'2024-06-01'"] };
const SQL_TYPES = { int: 'INT', decimal: 'DECIMAL(4,2)', string: 'STRING', date: 'DATE', double: 'DOUBLE' };

export function tableStatements(random) {
  return Object.entries(COLUMNS).map(([table, columns]) => {
    const cell = (type) => `CAST(${random.chance(0.15) ? 'NULL' : random.pick(STORED[type])} AS ${SQL_TYPES[type]})`;
    const rows = random.times(4 + random.below(14), () => `(${Object.values(columns).map(cell)})`);
    return `CREATE OR REPLACE TEMP VIEW ${table} AS SELECT * FROM VALUES ${[...rows, rows[0]]} AS t(${Object.keys(columns)})`;
  });
}

/** Each is [tables by alias, ways to write the join, joins that add a table]. */
const SOURCES = [
  [{ a: 'a' }, ['a', '(SELECT * FROM a) a'], ['a JOIN b ON a.k = b.k', 'a LEFT JOIN b ON a.k = b.k']],
  [
    { a: 'a', b: 'b' },
    ['a JOIN b ON a.k = b.k', 'b JOIN a ON b.k = a.k'],
    ['c JOIN b ON c.y = b.y JOIN a ON a.k = b.k', 'a LEFT JOIN b ON a.k = b.k', 'a JOIN b ON a.x = b.k'],
  ],
  [
    { a: 'a', b: 'b' },
    ['a LEFT JOIN b ON a.k = b.k', 'a LEFT JOIN b ON b.k = a.k'],
    ['a JOIN b ON a.k = b.k', 'a LEFT JOIN b ON a.k = b.k AND b.y > 1'],
  ],
  [
    { a: 'a', e: 'a' },
    ['a JOIN a e ON a.k = e.x', 'a e JOIN a ON e.x = a.k'],
    ['a JOIN a e ON e.k = a.x', 'a JOIN a e ON a.k = e.k'],
  ],
];

function predicate(random, columns, depth = 0) {
  const [name, type] = random.pick(columns);
  const constant = () => (random.chance(0.03) ? 'NULL' : random.pick(CONSTANTS[type]));
  const nested = () => predicate(random, random.chance(0.5) ? [[name, type]] : columns, depth + 1);
  const comparison = () => `${name} ${random.pick(['=', '<', '<=', '>', '>=', '<>', '<=>'])} ${constant()}`;
  return random.pick([
    comparison,
    comparison,
    comparison,
    () => `${name} IS ${random.pick(['', 'NOT '])}NULL`,
    () => `${name} ${random.pick(['', 'NOT '])}IN (${constant()}, ${constant()}, ${constant()})`,
    () => `${name} BETWEEN ${constant()} AND ${constant()}`,
    () => `${name} ${random.pick(['=', '<', '>='])} ${random.pick(columns.filter(([, other]) => other === type))[0]}`,
    () =>
      ({ string: `${name} LIKE 'a%'`, date: `year(${name}) ${random.pick(['=', '<', '<=', '>', '>='])} 2024` })[type] ??
      `${name} + 1 > ${constant()}`,
    ...(depth > 1 ? [] : [() => `(${nested()} OR ${nested()})`, () => `NOT (${nested()} AND ${nested()})`]),
  ])();
}

function derived(random, [name, type]) {
  const forms = {
    int: [`${name} * 2`, `${name} % 2`],
    decimal: [`${name} + 1`],
    string: [`length(${name})`, `upper(${name})`],
    date: [`year(${name})`],
    double: [`CAST(${name} AS STRING)`],
  };
  return random.pick([...forms[type], `${name} IS NULL`]);
}

function aggregate(random, columns) {
  const column = random.pick(columns);
  const [name, type] = column;
  const numeric = type === 'int' || type === 'decimal' ? [`sum(${name})`, `avg(${name})`, `sum(DISTINCT ${name})`] : [];
  const ordered = type === 'double' ? [] : [`min(${name})`, `max(${name})`];
  const onKey = type === 'string' ? [`sum(length(${name}))`] : [];
  return random.pick([
    'count(*)',
    `count(${name})`,
    `count(DISTINCT ${name})`,
    `count(*) FILTER (WHERE ${predicate(random, [column])})`,
    ...numeric,
    ...numeric,
    ...ordered,
    ...onKey,
  ]);
}

function selectSql({ distinct, items, from, where, groups, having }) {
  const clause = (keyword, parts, separator) => (parts?.length ? ` ${keyword} ${parts.join(separator)}` : '');
  return `SELECT ${distinct ? 'DISTINCT ' : ''}${items.map((item, i) => `${item} AS c${i}`).join(', ')} FROM ${from}${clause('WHERE', where, ' AND ')}${clause('GROUP BY', groups, ', ')}${clause('HAVING', having, ' AND ')}`;
}

export function drawPair(random) {
  const [tables, spellings, others] = random.pick(SOURCES);
  const all = Object.entries(tables).flatMap(([alias, table]) =>
    Object.entries(COLUMNS[table]).map(([name, type]) => [`${alias}.${name}`, type]),
  );
  const isGrouped = random.chance(0.45);
  const kept = [random.pick(all), ...random.some(all, isGrouped ? 0.25 : 0.6)];
  // Which sign of zero stands for its group depends on the order of rows.
  const groupable = (columns) => columns.filter(([, type]) => type !== 'double').map(([name]) => name);
  const usable = () => (random.chance(0.85) ? kept : all);
  const where = random.times(random.below(3), () => predicate(random, random.pick([kept, all])));
  const aggregates = random.times(1 + random.below(4), () => aggregate(random, all));
  const groups = isGrouped ? [...new Set(groupable(kept))] : undefined;
  const having = isGrouped && random.chance(0.15) ? [`count(*) > ${random.below(3)}`] : [];
  const cachedItems = isGrouped
    ? [...random.some(groups, 0.95), ...aggregates]
    : [...kept.map(([name]) => name), derived(random, random.pick(all))];
  const cached =
    selectSql({ items: cachedItems, from: random.pick(spellings), where, groups, having }) +
    (random.chance(0.1) ? ' ORDER BY c0' : '');

  const asked = {
    from: random.pick(random.chance(0.85) ? spellings : others),
    where: random.shuffled([
      ...random.some(where, 0.85),
      ...random.times(random.below(3), () => predicate(random, usable())),
    ]),
  };
  if (!isGrouped && random.chance(0.6)) {
    const items = random.times(1 + random.below(3), () =>
      random.chance(0.6) ? random.pick(usable())[0] : derived(random, random.pick(usable())),
    );
    return { cached, query: selectSql({ ...asked, items }) };
  }
  const keys =
    isGrouped && random.chance(0.4) ? random.shuffled(groups) : random.some([...new Set(groupable(usable()))], 0.4);
  if (random.chance(0.15)) keys.push(derived(random, random.pick(usable())));
  const results = random.times(1 + random.below(2), () =>
    isGrouped && random.chance(0.75) ? random.pick(aggregates) : aggregate(random, usable()),
  );
  const askedHaving = having.length > 0 || random.chance(0.1) ? [`count(*) > ${random.below(3)}`] : [];
  return { cached, query: selectSql({ ...asked, items: [...keys, ...results], groups: keys, having: askedHaving }) };
}
