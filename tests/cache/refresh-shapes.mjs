// The plans that tests/cache/refresh-property.test.mjs caches. `facts` and `more` have the same columns.
// A shape is `exact` if new facts must cost no more than their own reading.

const exact = (sql) => ({ sql, isExact: true });
const loose = (sql) => ({ sql, isExact: false });

export const SHAPES = [
  exact('SELECT day, kind, count(*), sum(amount), min(level), max(note) FROM facts GROUP BY 1, 2'),
  exact('SELECT count(*), sum(level), avg(amount), max(day) FROM facts WHERE level > 3'),
  exact(
    'SELECT kind, avg(level), round(stddev(level), 6), round(corr(level, id), 6) FROM facts GROUP BY 1 HAVING count(*) > 5',
  ),
  exact('SELECT sum(ratio), kind FROM facts GROUP BY kind'),
  exact('SELECT kind, count(DISTINCT owner) FROM facts GROUP BY 1'),
  exact(
    'SELECT kind, count(DISTINCT owner), count(DISTINCT day), sum(DISTINCT level), sum(amount) FROM facts GROUP BY 1',
  ),
  exact('SELECT kind, approx_count_distinct(note), median(level), percentile(amount, 0.9) FROM facts GROUP BY 1'),
  exact('SELECT owner, sort_array(collect_set(level)), bool_or(level > 8), bit_xor(id) FROM facts GROUP BY 1'),
  exact('SELECT kind, max_by(note, id), count(*) FILTER (WHERE level < 2) FROM facts GROUP BY 1'),
  exact('SELECT DISTINCT owner, note, ratio FROM facts'),
  exact('SELECT DISTINCT pmod(hash(id), 9000), kind FROM facts'),
  exact('SELECT DISTINCT nullif(pmod(hash(id), 9000), 7), array(level > 4) FROM facts'),
  exact('SELECT id div 2, count(*), min(note) FROM facts GROUP BY 1'),
  exact('SELECT nullif(pmod(hash(id), 40000), 7), kind, count(*), avg(level), last(note) FROM facts GROUP BY ALL'),
  exact('SELECT day, owner, note, sum(level) / count(*) FROM facts GROUP BY ALL HAVING max(level) > 1'),
  exact('SELECT cast(day AS STRING), pmod(hash(id), 500), sum(amount) FROM facts GROUP BY ALL'),
  exact('SELECT n, count(*) FROM (SELECT id div 3, count(*) AS n FROM facts GROUP BY 1) GROUP BY n'),
  exact('SELECT day, kind, sum(amount) FROM facts GROUP BY ROLLUP (day, kind)'),
  exact('SELECT kind, sum(amount), rank() OVER (ORDER BY count(*)) FROM facts GROUP BY 1'),
  exact('SELECT owner, sum(level) AS total FROM facts GROUP BY 1 ORDER BY total DESC, owner LIMIT 5'),
  exact('SELECT owner FROM facts GROUP BY 1 HAVING avg(level) > (SELECT avg(level) FROM facts)'),
  exact(
    "SELECT date_trunc('day', to_timestamp(day) + INTERVAL 20 HOURS), hour(timestamp_seconds(id)), count(*) FROM facts GROUP BY ALL",
  ),
  exact('SELECT id, note FROM facts WHERE level <> 2 ORDER BY day DESC, id, note LIMIT 20'),
  exact('SELECT id FROM facts ORDER BY level, id LIMIT 7 OFFSET 3'),
  exact('SELECT part, count(*) FROM facts LATERAL VIEW explode(array(kind, note)) AS part GROUP BY 1'),
  exact('SELECT id, upper(note) FROM facts WHERE level < 5'),
  exact('SELECT id, level FROM facts UNION ALL SELECT id, -level FROM more UNION ALL SELECT 0, 0'),
  exact('SELECT kind, level FROM facts UNION SELECT kind, level FROM more'),
  exact('SELECT kind, sum(level) FROM (TABLE more UNION ALL TABLE facts) WHERE level > 0 GROUP BY 1'),
  exact('SELECT kind, count(*) FROM facts GROUP BY 1 UNION ALL SELECT note, max(id) FROM more GROUP BY 1'),
  exact('SELECT tier, kind, count(*), sum(amount) FROM facts JOIN owners USING (owner) GROUP BY 1, 2'),
  exact('SELECT tier, count(*), count(DISTINCT day) FROM facts LEFT JOIN owners USING (owner) GROUP BY 1'),
  exact('SELECT id, tier FROM facts LEFT JOIN owners USING (owner) ORDER BY id DESC, tier LIMIT 9'),
  exact('SELECT id, tier FROM facts JOIN owners USING (owner) WHERE level = 1'),
  exact('SELECT kind, count(*) FROM facts WHERE owner IN (SELECT owner FROM owners WHERE tier > 0) GROUP BY 1'),
  exact('SELECT kind, count(*) FROM facts WHERE owner NOT IN (SELECT owner FROM owners WHERE tier = 1) GROUP BY 1'),
  exact('SELECT count(*) FROM facts ANTI JOIN owners USING (owner)'),
  loose('SELECT tier, max(id) FROM owners JOIN facts USING (owner) WHERE level = 7 GROUP BY 1'),
  loose('SELECT owner, count(id), count(*), sum(amount) FROM owners LEFT JOIN facts USING (owner) GROUP BY 1'),
  loose('SELECT tier, id FROM facts RIGHT JOIN owners USING (owner)'),
  loose(
    'SELECT tier, count(*) FROM owners o WHERE NOT EXISTS (SELECT 1 FROM facts f WHERE f.owner = o.owner AND level > 6) GROUP BY 1',
  ),
  loose('SELECT owner FROM owners SEMI JOIN facts USING (owner)'),
  loose('SELECT tier, count(id) FROM facts FULL JOIN owners USING (owner) GROUP BY 1'),
  loose('SELECT f.kind, count(*) FROM facts f JOIN more m USING (id) GROUP BY 1'),
  loose('SELECT a.kind, count(*) FROM facts a JOIN facts b ON a.id = b.id + 1 GROUP BY 1'),
  loose('SELECT kind, count(*) FROM facts WHERE level > (SELECT avg(level) FROM facts) GROUP BY 1'),
  loose('SELECT kind, count(*) FROM (TABLE facts UNION ALL TABLE facts) GROUP BY 1'),
  loose(
    'SELECT kind, hash(collect_list(id)), first(note), last(level) FROM (TABLE facts UNION ALL TABLE more) GROUP BY 1',
  ),
  exact('SELECT kind, hash(collect_list(id)), first(note), last(level) FROM facts GROUP BY 1'),
  exact('SELECT id FROM facts ORDER BY level LIMIT 12'),
];

/** Entries that the shapes may be filled from. */
export const BASES = [
  'TABLE facts',
  'TABLE owners',
  'SELECT * FROM facts JOIN owners USING (owner)',
  'SELECT * FROM facts WHERE level > 0',
  'SELECT day, kind, owner, note, count(*), sum(amount), sum(level), count(level), min(level), max(level) FROM facts GROUP BY ALL',
];
