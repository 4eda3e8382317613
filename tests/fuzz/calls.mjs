// Calls of functions: the examples of their definitions, with other arguments, often of other types.

const typed = (type, values) => values.split('|').map((value) => `CAST('${value}' AS ${type})`);
const intervals = (unit, values) => values.split('|').map((value) => `INTERVAL '${value}' ${unit}`);

/** Each list has one type. Large values are for numbers that are not lengths or counts. */
const NUMBERS = [
  typed('INT', '0|1|2|3|-1|-2|7|31|32|-15|250'),
  typed('INT', '0|1|2|5|-1|-3|64|2147483647|-2147483648'),
  typed('TINYINT', '0|1|-1|15|127|-128'),
  typed('SMALLINT', '0|2|-5|25|32767|-32768'),
  typed('BIGINT', '0|1|-1|45|4294967296|-2147483649|9007199254740991|-9007199254740991'),
  typed('BIGINT', '0|3|-1|9007199254740993|9223372036854775807|-9223372036854775808'),
  typed('DECIMAL(5,2)', '0|0.5|-0.5|2.5|-1.25|0.05|999.99|-999.95'),
  typed('DECIMAL(18,4)', '0|1|-3.5|0.0001|214748.3648|900719925474.0991|-123456789.005'),
  typed('DECIMAL(38,18)', '0|1.5|-0.000000000000000001|0.005|99999999999999999999.999999999999999999'),
  typed('FLOAT', '0|-0.0|0.1|2.5|-1.5|16777216|3.4e38|NaN|Infinity'),
  typed('DOUBLE', '0|-0.0|0.5|-2.5|1.005|3|1e-7|2147483648|9.3e18|1e308|NaN|-Infinity'),
];
const TEXTS = [typed('STRING', '| |a|A b|a,b,,c|  é😀 |ß|İi|%|12|-1.50|2020-02-29|true'), typed('BINARY', '|a|é|abc')];
const TIMES = [
  typed('DATE', '1970-01-01|1969-12-31|2020-02-29|2021-01-03|2023-10-31|1600-03-01|9999-12-31'),
  typed(
    'TIMESTAMP',
    '1970-01-01|1969-12-31 23:59:59.999999|2021-03-28 01:30:00|2020-02-29 12:00:00.5|2021-10-31 01:00:00',
  ),
  typed('TIMESTAMP', '1600-01-31 05:00:00|2024-12-30 00:00:00.000001|9000-06-30 23:59:59'),
  typed('TIMESTAMP_NTZ', '1969-12-31 00:00:01|2021-03-28 01:30:00|2020-01-31 23:59:59.75'),
];
const OTHERS = [
  typed('BOOLEAN', 'true|false'),
  intervals('DAY TO SECOND', '0 00:00:00|1 12:00:00.5|-40 00:00:01'),
  intervals('YEAR TO MONTH', '0-0|0-1|-1-11'),
];

const LITERAL =
  /(?:(?:DATE|TIMESTAMP(?:_NTZ)?) '[^']*'|(?:X|INTERVAL )?'(?:[^'\\]|\\.)*'|INTERVAL -?\d+|(?<![\w.])-?\d+(?:\.\d+)?(?:BD|[LDFSY])?(?![\w.]))/g;

function familyOf(literal) {
  if (/^(DATE|TIMESTAMP|'\d{4}-\d\d-\d\d)/.test(literal)) return TIMES;
  return literal.endsWith("'") ? TEXTS : NUMBERS;
}

/** The example with columns `a0`, `a1`... in place of some literals, and rows for those columns. */
export function drawCall(random, example, rowCount) {
  const lists = [];
  const call = example.replace(LITERAL, (literal) => {
    if (literal.startsWith('INTERVAL') || random.chance(0.4)) return literal;
    const list = random.pick(random.chance(0.1) ? [...NUMBERS, ...TEXTS, ...TIMES, ...OTHERS] : familyOf(literal));
    return `a${lists.push(list) - 1}`;
  });
  const drawValue = (list) => (random.chance(0.08) ? `IF(true, NULL, ${list[0]})` : random.pick(list));
  const rows = random.times(rowCount, (row) => `(${[row, ...lists.map(drawValue)]})`);
  return `SELECT ${call} AS result FROM VALUES ${rows} AS t(${['n', ...lists.map((_, i) => `a${i}`)]})`;
}

/** Functions whose answers change from call to call, or whose results grow with a number. */
const LEFT_OUT =
  /\b(rand\w*|uniform|uuid|shuffle|now|current_\w+|localtimestamp|unix_timestamp|aes_encrypt|repeat|space|[lr]pad|array_repeat|array_insert|sequence|format_number|stack)\b| FROM VALUES/i;

export const examplesOf = (functions) =>
  functions.flatMap(({ examples = {} }) => Object.keys(examples)).filter((example) => !LEFT_OUT.test(example));
