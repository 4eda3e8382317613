// Random expressions. A scope is { random, columns, isPortable, subquery? }; a portable one means the same in DuckDB.
import { sparkFunction, spelled } from './dialects.mjs';
import { drawLiteral, KINDS } from './tables.mjs';

// In a form, `{kind}` is an expression of that kind, `{same}` one of the result's kind, each `{any}` one of a kind that
// is drawn once, `{literal}` a constant of that kind, and `[[a|b]]` a choice.
const COMPARE = '[[=|=|<>|<|<=|>|>=]]';
const FORMS_OF_ANY_KIND = [
  'CASE WHEN {boolean} THEN {same} ELSE {same} END',
  'CASE WHEN {boolean} THEN {same} WHEN {boolean} THEN {same} END',
  'CASE {any} WHEN {literal} THEN {same} WHEN {any} THEN {same} ELSE {same} END',
  '[[coalesce|coalesce|nullif|least|greatest]]({same}, {same})',
];

/** No table has nested values, but queries that are not portable make them, and group, join and sort by them. */
const RECORD =
  "named_struct('n', {int}, 'x', {double}, 'words', [[array({string})|array({string}, {string})|split({string}, 'b')]])";

const PORTABLE_FORMS = {
  int: [
    '({int} [[+|-|*]] {int})',
    '({int} [[+|-|*|%]] [[2|3|7]])',
    '({int} % nullif({int}, 0))',
    `({int} ${spelled('DIV', '//')} [[2|-3|10]])`,
    `${sparkFunction('pmod')}({int}, [[2|5]])`,
    '[[abs|-]]({int})',
    '({int} & {int})',
    'CAST({int} AS BIGINT)',
    'TRY_CAST({int} AS [[INT|SMALLINT]])',
    'CAST({boolean} AS INT)',
    'length({string})',
    'instr({string}, {string})',
    '[[year|month|day|quarter|dayofyear|weekofyear]]({date})',
    '[[year|hour|minute]]({timestamp})',
    `${sparkFunction('dayofweek')}({date})`,
    `${sparkFunction('datediff')}({date}, {date})`,
  ],
  decimal: [
    '({decimal} [[+|-]] {decimal})',
    '({decimal} [[+|-]] {int})',
    'TRY_CAST({decimal} * {int} AS DECIMAL(30,6))',
    '(TRY_CAST({decimal} AS DECIMAL(9,2)) * TRY_CAST({decimal} AS DECIMAL(8,3)))',
    'TRY_CAST([[{decimal}|{int}]] AS DECIMAL([[4,1|12,0|18,2|28,4]]))',
    'round({decimal}, [[0|1|2]])',
    '[[abs|-|floor|ceil]]({decimal})',
  ],
  double: [
    '({double} [[+|-]] {double})',
    '({double} * [[2|-1|0]])',
    '[[abs|-]]({double})',
    'CAST({int} % 1000 AS DOUBLE)',
  ],
  string: [
    '({string} || {string})',
    `${sparkFunction('concat')}({string}, {string})`,
    '[[upper|lower|trim|ltrim|rtrim]]({string})',
    'substring({string}, [[1|2|3]], [[0|1|2|20]])',
    '[[left|right|repeat]]({string}, [[0|1|2]])',
    "replace({string}, '[[a|é|ab]]', {string})",
    "[[lpad|rpad]]({string}, [[1|4]], '*é')",
    "concat_ws('-', {string}, {string})",
    'CAST([[{int}|{date}|{boolean}]] AS STRING)',
  ],
  date: [
    `${sparkFunction('date_add')}({date}, CAST({int} % 400 AS INT))`,
    'last_day({date})',
    'CAST({timestamp} AS DATE)',
  ],
  timestamp: [
    'CAST({date} AS TIMESTAMP)',
    "({timestamp} [[+|-]] INTERVAL '[[1|36]]' [[HOUR|DAY|MONTH]])",
    "CAST(date_trunc('[[year|month|week|day|hour]]', {timestamp}) AS TIMESTAMP)",
  ],
  boolean: [
    `({any} ${COMPARE} {any})`,
    `({any} ${COMPARE} {any})`,
    `({any} ${COMPARE} {literal})`,
    `({any} ${COMPARE} {literal})`,
    `({int} ${COMPARE} [[{int}|{decimal}|{double}]])`,
    `({date} ${COMPARE} {timestamp})`,
    '({any} IS [[|NOT ]]DISTINCT FROM {any})',
    '({any} IS [[|NOT ]]NULL)',
    '({any} [[|NOT ]]BETWEEN {literal} AND [[{literal}|{any}]])',
    '({any} [[|NOT ]]IN ({literal}, {literal}, [[{literal}|{any}]]))',
    '({boolean} [[AND|OR]] {boolean})',
    '({boolean} [[AND|OR]] {boolean})',
    '(({boolean} AND {boolean}) OR ({boolean} AND {boolean}))',
    '(NOT {boolean})',
    '({boolean} IS [[|NOT ]][[TRUE|FALSE]])',
    "({string} [[|NOT ]]LIKE '[[a%|%b|%a%|_|%é%|a_c|%|__%|%a%b%|%1_|shared%too|]]')",
    `[[contains|${spelled('startswith', 'starts_with')}|${spelled('endswith', 'ends_with')}]]({string}, {string})`,
    'isnan(coalesce({double}, 0))',
  ],
};

const HEARTH_FORMS = {
  record: [RECORD],
  int: [
    '({record}).n',
    'try_[[add|subtract|multiply|mod]]({int}, {int})',
    'TRY_CAST([[{decimal}|{double}|{string}|{timestamp}]] AS [[INT|BIGINT|TINYINT]])',
    '[[shiftleft|shiftright|shiftrightunsigned]]({int}, [[1|31|33]])',
    '({int} ^ {int})',
    '[[hash|xxhash64]]([[{int}|{string}|{date}|{decimal}]])',
    '[[round|bround]]({int}, -1)',
    'pmod({int}, nullif({int}, 0))',
    '[[unix_micros|unix_seconds|second]]({timestamp})',
    'size(array_distinct(array({any}, {any}, {any})))',
    'aggregate(array({int}, {int}), 0L, (total, item) -> total + item % 9 + {int} % 9)',
  ],
  decimal: [
    'try_[[add|subtract|multiply|divide|mod]]({decimal}, [[{decimal}|{int}]])',
    '({decimal} * {decimal})',
    '({decimal} [[/|%]] nullif({decimal}, 0))',
    '[[round|bround|floor|ceil]]({decimal}, [[-1|1|4]])',
    'TRY_CAST([[{double}|{string}]] AS DECIMAL(12,1))',
  ],
  double: ['nanvl({double}, {double})', '[[rint|signum]]({double})', '({double} % 2)'],
  string: [
    'try_element_at(({record}).words, [[1|2]])',
    // An integer that was computed as a JavaScript number must not become a negative zero.
    'CAST(CAST([[{int}|{decimal}]] AS DOUBLE) AS STRING)',
    '[[reverse|initcap|md5]]({string})',
    'substring({string}, CAST({int} % 5 AS INT))',
    'CAST([[{decimal}|{timestamp}]] AS STRING)',
    "regexp_replace({string}, '[a-c]+', '#')",
    "try_element_at(split({string}, 'a'), [[1|2|-1]])",
    "named_struct('a', {string}, 'b', {any}).a",
  ],
  date: ['add_months({date}, [[1|-13]])', "trunc({date}, '[[year|month|week|quarter]]')"],
  timestamp: ["from_utc_timestamp({timestamp}, 'Europe/Lisbon')"],
  boolean: [
    `(struct({any} AS a, {int} AS b) ${COMPARE} struct({any} AS a, {int} AS b))`,
    `(array({any}) ${COMPARE} array({any}, {any}))`,
    `({decimal} ${COMPARE} {double})`,
    "({string} [[ILIKE|RLIKE]] '[[a%|b|^a.]]')",
    'exists(array({any}, {any}), element -> element > {any})',
  ],
};

/** Keys are mostly integers and text, as in real queries. */
export const drawKind = ({ random, isPortable }) =>
  random.pick([...KINDS, 'int', 'int', 'int', 'string', ...(isPortable ? [] : ['record', 'record'])]);

export function fillForm(scope, form, kind, depth) {
  const { random } = scope;
  const any = drawKind(scope);
  const inner = form.includes('->') ? { ...scope, subquery: undefined } : scope;
  return form
    .replace(/\[\[(.*?)\]\]/g, (_, choices) => random.pick(choices.split('|')))
    .replace(/\{(\w+)\}/g, (_, hole) =>
      hole === 'literal'
        ? drawLeaf({ ...scope, columns: [] }, any)
        : drawExpression(inner, { same: kind, any }[hole] ?? hole, depth),
    );
}

function drawLeaf(scope, kind) {
  const { random, columns } = scope;
  const fitting = columns.filter((column) => column.kind === kind);
  if (fitting.length > 0 && random.chance(0.88)) return random.pick(fitting).sql;
  return kind === 'record' ? fillForm(scope, RECORD, kind, 0) : drawLiteral(random, kind);
}

export function drawExpression(scope, kind, depth) {
  const { random, isPortable, subquery } = scope;
  if (depth <= 0 || random.chance(kind === 'boolean' ? 0.05 : 0.4)) return drawLeaf(scope, kind);
  if (subquery && random.chance(0.12)) return subquery(kind);
  const own = isPortable || (kind in PORTABLE_FORMS && random.chance(0.5)) ? PORTABLE_FORMS[kind] : HEARTH_FORMS[kind];
  return fillForm(scope, random.pick(random.chance(0.2) ? FORMS_OF_ANY_KIND : own), kind, depth - 1);
}

const COUNTS = ['count(*)', 'count([[|DISTINCT ]]{any})'];
const AGGREGATES = {
  int: [...COUNTS, ...COUNTS, 'sum([[||DISTINCT ]]{int})', 'sum({int})', 'bit_[[and|or|xor]]({int})'],
  decimal: ['sum([[||DISTINCT ]]{decimal})'],
  double: ['sum([[||DISTINCT ]]{double})'],
  boolean: ['bool_[[and|or]]({boolean})'],
};
const HEARTH_AGGREGATES = {
  int: [
    'count(DISTINCT {any}, {int})',
    'count_if({boolean})',
    'size(collect_set({string}))',
    'hash(sort_array(collect_list({int})))',
  ],
  decimal: ['avg([[|DISTINCT ]]{decimal})'],
};

/** The engines give sums of decimals different precisions, and so would round differently where types are merged. */
export const withCommonType = ({ isPortable }, kind, sql) =>
  isPortable && kind === 'decimal' ? `TRY_CAST(${sql} AS DECIMAL(30,6))` : sql;

/** Windows take neither DISTINCT nor FILTER. */
export function drawAggregate(scope, kind, { isWindow = false } = {}) {
  const { random, isPortable } = scope;
  const plain = { ...scope, subquery: undefined };
  const forms = ['[[min|max]]({same})', ...(AGGREGATES[kind] ?? [])];
  if (isWindow) return fillForm(plain, random.pick(forms).replace('DISTINCT ', ''), kind, 1);
  if (!isPortable && HEARTH_AGGREGATES[kind] && random.chance(0.3))
    return fillForm(plain, random.pick(HEARTH_AGGREGATES[kind]), kind, 1);
  const form = random.pick(forms) + (random.chance(0.15) ? ' FILTER (WHERE {boolean})' : '');
  return withCommonType(scope, kind, fillForm(plain, form, kind, 1));
}
