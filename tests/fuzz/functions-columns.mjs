// Columns for the calls of functions-vectors.test.mjs. Each draws usual values, and some that are odd or not valid.

const either =
  (usual, odd, oddShare = 0.25) =>
  (random) =>
    (random.chance(oddShare) ? odd : usual)(random);
const oneOf =
  (...values) =>
  (random) =>
    random.pick(values);
const words = (text) => oneOf(...text.split('|'));
const between = (least, greatest) => (random) => least + random.below(greatest - least + 1);
const pieces = (piece, most) => (random) => random.times(random.below(most + 1), () => piece(random)).join('');
const orNull = (draw) => (random) => (random.chance(0.12) ? null : draw(random));
const listOf = (draw) => (random) =>
  random.times(random.below(random.chance(0.05) ? 40 : 5), () => orNull(draw)(random));
const structOf =
  (...draws) =>
  (random) =>
    draws.map((draw) => orNull(draw)(random));
const mapOf = (key, value) => (random) => [
  ...new Map(random.times(random.below(4), () => [key(random), orNull(value)(random)])),
];

const digits = (random, count) => random.times(count, () => random.pick([...'01234567890599'])).join('');
/** An integer of up to this many digits, and of any size below that. */
const sized = (most) => (random) => BigInt(digits(random, 1 + random.below(most))) * random.pick([1n, 1n, -1n]);
const EDGES = [31n, 32n, 52n, 53n, 62n, 63n].flatMap((bits) => [2n ** bits - 1n, -(2n ** bits), 1n - 2n ** bits]);

/** Text with a few characters dropped, doubled or replaced. */
const damaged = (draw, marks) =>
  either(draw, (random) => {
    const characters = [...draw(random)];
    const at = random.below(characters.length + 1);
    characters.splice(at, random.below(2), ...random.times(random.below(3), () => random.pick([...marks])));
    return characters.join('');
  });

const small = between(-3, 9);
const int = either((random) => Number(sized(6)(random)), oneOf(0, 1, -1, 2 ** 31 - 1, -(2 ** 31)), 0.1);
const long = either(sized(18), oneOf(0n, ...EDGES));
const double = either(
  either(
    (random) => Number(sized(7)(random)) / 10 ** random.below(5),
    (random) => random.below(2 ** 30) / 3 ** random.below(20),
    0.3,
  ),
  oneOf(0, -0, 0.5, -2.5, 1.005, 1e-3, 1e7, 1e-7, 2 ** 31, 2 ** 53, 9.3e18, 1e308, Number.NaN, -Infinity, Infinity),
  0.15,
);
const word = words('a|b|ab|oak|elm|é||A');
const ascii = pieces(words("a|b|ab|aa|/|,| |  |Oak|12|%|_|\\|'|.|-|abcdefgh|Z@[`{"), 12);
const text = either(ascii, pieces(words('a|b|/|,| |ab|é|É|ß|İ|Σ|ÿ|погода|Ж|東京|ẞ|ſ|😀|𐐀|\n|"|AbcD'), 10), 0.5);

const numberText = damaged(
  (random) =>
    `${sized(random.pick([3, 9, 20]))(random)}${random.chance(0.5) ? `.${digits(random, random.below(19))}` : ''}`,
  ' +-.e0xNd\t',
);

/** Around these, London's or New York's clocks change. */
const CHANGES = [1616893200, 1635642000, 1615705200, 1636264800, 0];
const micros = (random) => {
  const seconds = random.chance(0.5) ? random.pick(CHANGES) + (random.below(100) - 50) * 1800 : random.below(8e9) - 4e9;
  return BigInt(seconds) * 1_000_000n + BigInt(random.pick([0, 0, 500_000, random.below(1e6)]));
};
const timestamp = either(micros, oneOf(253402300799999999n, -11644473600000000n, 2n ** 53n - 1n, 1n - 2n ** 53n), 0.03);
const isoText = (random) => new Date(Number(micros(random) / 1000n)).toISOString();
const timeText = damaged((random) => {
  const iso = isoText(random).replace('T', random.pick(['T', ' ']));
  return iso.slice(0, random.pick([10, 19, 19, 23])) + random.pick(['', '', '', 'Z', '+01:00', '-0530']);
}, '0369-: TZ+.');
const logTimeText = damaged((random) => {
  const [, day, month, year, time] = new Date(isoText(random)).toUTCString().split(' ');
  return `${day}/${month}/${year}:${time} ${random.pick(['+0000', '-0700', 'Z', '+01:00'])}`;
}, '039/:aJ ');

function json(random, depth = 0) {
  const space = () => random.pick(['', '', '', '', ' ', '\n ']);
  const parts = (part) => random.times(random.below(5), () => space() + part() + space()).join(',');
  const kind = depth === 0 ? random.pick([0, 0, 0, 1]) : random.below(depth > 2 ? 4 : 6) + 2;
  if (kind === 0 || kind === 6)
    return `{${parts(() => `"${random.pick(['a', 'b', 'c', 'd', 'é', 'ab'])}"${space()}:${space()}${json(random, depth + 1)}`)}}`;
  if (kind === 1 || kind === 7) return `[${parts(() => json(random, depth + 1))}]`;
  if (kind === 2) return JSON.stringify(random.chance(0.3) ? isoText(random) : text(random));
  if (kind === 3) return String(sized(random.pick([2, 20]))(random));
  return kind === 4
    ? `${sized(4)(random)}.${digits(random, 3)}`
    : words('true|false|null|null|-0|1e3|2.5E-7|1e999|"\\u00e9\\/"|"\\ud800"')(random);
}

/** Documents that differ only in their scalars, as those of one column mostly do. */
const alike = (random) =>
  `{"a":${json(random, 3)},"b": [${json(random, 3)},{"a":${json(random, 3)}}],"é":{"b":${json(random, 3)}}}`;

const url = damaged(
  (random) =>
    [
      'https://|http://|ftp://|a1://|mailto:|',
      'example.com|www.a-b.org|10.0.0.1|localhost|u:p@h.io|a..b|-a.b|h.9x',
      '||:80|:',
      '|/|/a/b.html|/a%20b|/é',
      '|?|?v=1&w=2|?w=&v|?vv=3&v=a%2Fb',
      '||#|#top?',
    ]
      .map((choices) => words(choices)(random))
      .join(''),
  '%#?/:[ @.-_',
);
const encoded = (encoding) => damaged((random) => Buffer.from(text(random)).toString(encoding), '=g \n+');

/** By name: a type, and how its values are drawn. */
export const COLUMNS = {
  flag: ['BOOLEAN', oneOf(true, false)],
  tiny: ['TINYINT', between(-128, 127)],
  small: ['INT', small],
  int: ['INT', int],
  mid: ['BIGINT', either(sized(15), oneOf(2n ** 53n - 1n, 1n - 2n ** 53n), 0.05)],
  long: ['BIGINT', long],
  price: ['DECIMAL(9, 2)', sized(9)],
  ratio: ['DECIMAL(18, 6)', sized(18)],
  huge: ['DECIMAL(38, 10)', either(sized(38), oneOf(10n ** 38n - 1n, 1n - 10n ** 38n, ...EDGES), 0.1)],
  whole: ['DECIMAL(38, 0)', sized(38)],
  float: ['FLOAT', (random) => Math.fround(double(random))],
  double: ['DOUBLE', double],
  word: ['STRING', word],
  ascii: ['STRING', ascii],
  text: ['STRING', text],
  wild: ['STRING', pieces(words('%|%|_|a|b|é|/|\\%'), 5)],
  number: ['STRING', numberText],
  time: ['STRING', timeText],
  logtime: ['STRING', logTimeText],
  json: ['STRING', damaged(either(alike, json, 0.35), '"\\,:{}[]0.e-\' \t')],
  url: ['STRING', url],
  hex: ['STRING', encoded('hex')],
  base: ['STRING', encoded('base64')],
  bytes: [
    'BINARY',
    either(
      (random) => Buffer.from(text(random).repeat(random.below(9))),
      (random) => Buffer.from(random.times(random.below(70), () => random.below(256))),
    ),
  ],
  day: ['DATE', either(between(18600, 18640), between(-800_000, 3_000_000), 0.02)],
  date: ['DATE', between(-40_000, 50_000)],
  ts: ['TIMESTAMP', timestamp],
  ntz: ['TIMESTAMP_NTZ', timestamp],
  span: ['INTERVAL DAY TO SECOND', sized(13)],
  months: ['INTERVAL YEAR TO MONTH', between(-30, 30)],
  ints: ['ARRAY<INT>', listOf(small)],
  longs: ['ARRAY<BIGINT>', listOf(either(oneOf(...EDGES), oneOf(1n, 2n), 0.5))],
  doubles: ['ARRAY<DOUBLE>', listOf(oneOf(0, -0, 1.5, Number.NaN, -2))],
  words: ['ARRAY<STRING>', listOf(word)],
  nested: ['ARRAY<ARRAY<INT>>', listOf(listOf(between(0, 2)))],
  pairs: ['ARRAY<STRUCT<k: STRING, n: INT>>', listOf(structOf(word, small))],
  rec: [
    'STRUCT<k: STRING, n: INT, at: TIMESTAMP, sub: STRUCT<id: BIGINT, x: DOUBLE>>',
    structOf(text, small, timestamp, structOf(long, double)),
  ],
  dict: ['MAP<STRING, INT>', mapOf(word, small)],
  lookup: ['MAP<INT, ARRAY<STRING>>', mapOf(small, listOf(word))],
};
