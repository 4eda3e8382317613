// Random tables. Values are SQL text that Hearth and DuckDB both cast to the column's type.

const signed = (random, limit) => random.below(2 * limit + 1) - limit;
const fraction = (random, limit, scale) => (signed(random, limit) / 10 ** scale).toFixed(scale);
const day = (offset) => new Date(Date.UTC(2020, 1, 27 + offset)).toISOString().slice(0, 10);
const WORDS = ['', 'a', 'b', 'ab', 'abc', 'B', ' a ', 'a%', 'a_c', '12', '-3', 'é', 'ñandú', '日本語', '😀', 'ｚ'];
const LONG_WORDS = [
  'shared prefix of some length',
  'shared prefix of some length too',
  'xy'.repeat(150),
  'é'.repeat(40),
];

/** `usual` draws from about `spread` values. Doubles are quarters, so that their sums do not depend on the order. */
const COLUMN_TYPES = {
  SMALLINT: { kind: 'int', usual: (random) => signed(random, 4), extremes: [127, -128, 32767, -32768] },
  INT: { kind: 'int', usual: signed, extremes: [2147483647, -2147483648, 65536, 46341] },
  BIGINT: {
    kind: 'int',
    usual: signed,
    extremes: [2 ** 31, -(2 ** 32), 2n ** 53n, 2n ** 53n + 1n, 1n - 2n ** 53n, 2n ** 63n - 1n, -(2n ** 63n)],
  },
  'DECIMAL(5,2)': {
    kind: 'decimal',
    usual: (random, spread) => fraction(random, spread * 5, 1),
    extremes: ['999.99', '-0.01'],
  },
  'DECIMAL(18,3)': {
    kind: 'decimal',
    usual: (random, spread) => fraction(random, spread, random.pick([0, 3])),
    extremes: ['2147483.648', '9007199254740.993', '-999999999999999.999'],
  },
  'DECIMAL(30,6)': {
    kind: 'decimal',
    usual: (random, spread) => fraction(random, spread, random.pick([0, 1, 6])),
    extremes: ['9223372036854.775808', '-18446744073709.551616', '99999999999999999999999.999999'],
  },
  DOUBLE: {
    kind: 'double',
    usual: (random, spread) => (random.chance(0.1) ? '-0.0' : signed(random, spread * 2) / 4),
    extremes: ['NaN', 'NaN', 'Infinity', '-Infinity', 4096.5],
  },
  STRING: {
    kind: 'string',
    usual: (random, spread) => random.pick(WORDS) + (spread > 20 ? random.below(spread) : ''),
    extremes: LONG_WORDS,
  },
  DATE: {
    kind: 'date',
    usual: (random, spread) => day(signed(random, spread)),
    extremes: ['1970-01-01', '1969-12-31', '1600-02-29', '9000-12-31', '2021-01-03'],
  },
  TIMESTAMP: {
    kind: 'timestamp',
    usual: (random, spread) => `${day(signed(random, spread))} ${random.pick(['00:00:00', '13:30:59.25'])}`,
    extremes: ['1970-01-01 00:00:00', '1969-12-31 23:59:59.999999', '2400-02-29 01:02:03.000001'],
  },
  BOOLEAN: { kind: 'boolean', usual: (random) => random.chance(0.5), extremes: [true] },
};

export const KINDS = [...new Set(Object.values(COLUMN_TYPES).map(({ kind }) => kind))];
const typesOf = (kind) => Object.keys(COLUMN_TYPES).filter((type) => COLUMN_TYPES[type].kind === kind);

export function drawLiteral(random, kind) {
  const type = random.pick(typesOf(kind));
  const { usual, extremes } = COLUMN_TYPES[type];
  if (random.chance(0.04)) return `CAST(NULL AS ${type})`;
  const isExtreme = random.chance(0.06);
  const value = isExtreme ? random.pick(extremes) : usual(random, 4);
  if (kind === 'string') return `'${value}'`;
  return kind === 'int' && !isExtreme ? `(${value})` : `CAST('${value}' AS ${type})`;
}

function drawColumn(random, name, type, rowCount) {
  const { kind, usual, extremes } = COLUMN_TYPES[type];
  const spread = random.pick(rowCount > 100 ? [2, 15, 150] : [2, 4]);
  const [nullShare, extremeShare] = [random.pick([0, 0, 0.1, 0.1, 0.3, 0.9]), random.pick([0, 0, 0, 0.002, 0.2])];
  const present = () => (random.chance(extremeShare) ? random.pick(extremes) : usual(random, spread));
  return { name, type, kind, values: random.times(rowCount, () => (random.chance(nullShare) ? null : present())) };
}

/** `id` is unique; `ref` has few rows per value, so large tables can be joined on either. */
function drawTable(random, name, rowCount) {
  const step = random.pick([1, 1, 1, 100_003]);
  const key = (column, values) => ({ name: column, type: random.pick(['INT', 'BIGINT']), kind: 'int', values });
  const ids = random.times(rowCount, (row) => row * step);
  const types = [...KINDS, 'int', 'string', 'decimal'].map((kind) => random.pick(typesOf(kind)));
  const columns = [
    key('id', random.chance(0.6) ? ids : random.shuffled(ids)),
    key(
      'ref',
      random.times(rowCount, () => (random.chance(0.1) ? null : random.below(rowCount) * step)),
    ),
    ...types.map((type, i) => drawColumn(random, `c${i}`, type, rowCount)),
  ];
  return { name, rowCount, columns };
}

/** With `largeRows`, the first two tables always have at least that many rows. */
export function drawTables(random, largeRows = random.chance(0.25) ? 2500 : undefined) {
  const large = largeRows ? random.times(2, () => largeRows + random.below(2500)) : [20 + random.below(60), 15];
  const rowCounts = [...large, 4 + random.below(8), random.pick([0, 1, 2, 3])];
  return rowCounts.map((rowCount, i) => drawTable(random, `t${i}`, rowCount));
}
