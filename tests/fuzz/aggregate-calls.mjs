// The table and the calls of the aggregate fuzz. Values change their lane, and gain NULLs, from one row group to the next.

/** In DuckDB's dialect. Each takes the number `k` of a value, and `late`, which holds in the later rows. */
export const COLUMNS = {
  tiny: 'if(k % 17 = 0, NULL, k % 23 - 7)::TINYINT',
  small: '(k % 700 - 20)::INT',
  dense: 'if(late AND k % 11 = 0, NULL, k)::INT',
  growing: 'CASE WHEN NOT late THEN k - 5 WHEN k % 3 = 0 THEN k * 4294967296 WHEN k % 3 = 1 THEN -k * 10071992547 END',
  wide: 'if(k % 97 = 0, NULL, ((hash(k // 4) >> 2)::BIGINT + k % 4) * if(k % 8 < 4, 1, -1))',
  price: 'if(k % 3 = 0, k % 900 * 0.25, NULL)::DECIMAL(9, 2)',
  amount: 'if(k % 5 = 0 OR NOT late, k, (hash(k) >> 1)::HUGEINT * (k % 1000 - 500))::DECIMAL(30, 2)',
  ratio: 'if(k % 89 = 0, NULL, k / 8 - 100)',
  unique_ratio: '(id * 7919 % 1000003) / 4',
  odd: "['nan', 'inf', '-inf', '1.5', '-2', '0', NULL][if(k % 40 < 7, k % 40 + 1, 4 + k % 4)]::DOUBLE",
  day: "DATE '2020-01-01' + (k % 400)::INT",
  flag: 'if(k % 7 = 0, NULL, k % 29 <> 0)',
  label: "['a', 'b', '', 'é', NULL, 'ab'][k % 6 + 1]",
  stage: "'s' || (k % 4 + id * 60 // rows)",
  url: "if(k % 101 = 0, NULL, 'https://example.com/' || repeat('deep/', k % 3 * 6) || md5(k::VARCHAR)[:k % 33] || k)",
  note: 'md5(id::VARCHAR)[:id % 9]',
  tags: "if(k % 13 = 0, NULL, [(k % 50)::VARCHAR, if(k % 4 = 0, NULL, 'x'), (k % 7)::VARCHAR][:k % 4])",
  place: "if(k % 31 = 0, NULL, {'zone': if(k % 9 = 0, NULL, k % 300), 'name': (k % 17)::VARCHAR})",
};

const INTEGERS = ['tiny', 'small', 'dense', 'growing', 'wide'];
const SUMMED = ['tiny', 'small', 'dense', 'growing', 'price', 'amount', 'ratio'];
const MEASURED = ['tiny', 'small', 'dense', 'price', 'ratio', 'unique_ratio'];
const RANKED = [...MEASURED, 'growing', 'wide', 'odd'];
const TEXTS = ['label', 'stage', 'url', 'note'];
const PLAIN = [...INTEGERS, 'id', 'price', 'amount', 'ratio', 'day', 'flag', ...TEXTS];
const ANY = [...PLAIN, 'odd', 'tags', 'place'];
const HUGE = 'CAST(amount * 10000000000 AS DECIMAL(38, 2)) * 90';

/** What each placeholder in a call stands for. */
const CHOICES = {
  INTEGER: INTEGERS,
  SUMMED,
  MEASURED,
  RANKED,
  TEXT: TEXTS,
  PLAIN,
  ANY,
  NESTED: ['tags', 'place'],
  OVERFLOWING: ['wide', 'small', 'amount', 'price', HUGE, 'make_ym_interval(0, dense * 3000)'],
  FRACTION: ['0', '0.25', '0.5', '0.99', '1'],
  FRACTIONS: ['0.5', 'array(0.1, 0.9)', 'array(0, 0.2, 0.4, 0.6, 0.8, 1)'],
  DIRECTION: ['ASC', 'DESC'],
  NULLS: ['', 'IGNORE NULLS'],
};

const each = (names, args) => names.split(' ').map((name) => `${name}(${args})`);

/** DuckDB gives the same answers for these. Its spelling follows `=>` where it differs. */
const SHARED_CALLS = [
  ...each('count min max', 'PLAIN'),
  'sum(SUMMED)',
  // Each value is a safe integer, and the total of a few is not.
  'sum(CAST(9000000000000000 - id AS DECIMAL(16, 0)))',
  'avg(MEASURED + 0E0)',
  ...each('bool_and bool_or', 'flag'),
  ...each('bit_and bit_or bit_xor', 'INTEGER'),
  ...each('var_samp var_pop stddev_samp stddev_pop', 'MEASURED'),
  ...each('covar_pop covar_samp regr_count regr_sxx regr_syy regr_sxy', 'MEASURED, MEASURED'),
  ...each('regr_avgx regr_avgy', 'small, ratio'),
  'max_by(PLAIN, unique_ratio) => arg_max_null($1, unique_ratio)',
  'min_by(PLAIN, unique_ratio) => arg_min_null($1, unique_ratio)',
  'median(MEASURED) => median($1::DOUBLE)',
  'percentile(MEASURED, FRACTION) => quantile_cont($1::DOUBLE, $2)',
];

const OWN_CALLS = [
  ...each('min max collect_list collect_set mode approx_count_distinct', 'ANY'),
  ...each('min max approx_count_distinct', 'NESTED'),
  ...each('max_by min_by count', 'ANY, ANY'),
  ...each('first last any_value', 'ANY').map((call) => `${call} NULLS`),
  ...each('try_sum try_avg', 'OVERFLOWING'),
  ...each('sum min max var_pop', 'odd'),
  ...each('skewness kurtosis', 'MEASURED'),
  ...each('regr_slope regr_intercept regr_r2', 'MEASURED, unique_ratio'),
  'corr(unique_ratio, id)',
  'avg(SUMMED)',
  'count_if(flag)',
  'approx_count_distinct(ANY, 0.2)',
  'mode() WITHIN GROUP (ORDER BY ANY DIRECTION)',
  'percentile(RANKED, FRACTIONS)',
  'percentile(RANKED, FRACTIONS, id % 3)',
  'percentile_cont(FRACTION) WITHIN GROUP (ORDER BY RANKED DIRECTION)',
  'percentile_disc(FRACTION) WITHIN GROUP (ORDER BY RANKED DIRECTION)',
  'approx_percentile(RANKED, FRACTIONS)',
  'approx_percentile(day, FRACTIONS, 20)',
  'histogram_numeric(MEASURED, 5)',
  "listagg(TEXT, ', ')",
  'listagg(TEXT) WITHIN GROUP (ORDER BY ANY DIRECTION, small)',
  'bitmap_construct_agg(small + 20)',
  ...each('bitmap_or_agg bitmap_and_agg', 'CAST(url AS BINARY)'),
];

export const CALLS = [...SHARED_CALLS, ...OWN_CALLS];

/** A call with its placeholders filled in, and DuckDB's spelling of it if that agrees. */
export function drawCall(template, random) {
  const [own, twin = own] = template.split(' => ');
  const chosen = [];
  const sql = own.replace(/\b[A-Z]+\b/g, (word) => {
    if (!CHOICES[word]) return word;
    chosen.push(random.pick(CHOICES[word]));
    return chosen.at(-1);
  });
  if (!SHARED_CALLS.includes(template)) return { sql };
  return { sql, twin: twin === own ? sql : twin.replace(/\$(\d)/g, (_, place) => chosen[place - 1]) };
}
