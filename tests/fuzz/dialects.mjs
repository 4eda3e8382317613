// One text holds a query in both dialects: where they spell a thing differently, it has both spellings.

export const spelled = (spark, duckdb) => `«${spark}¦${duckdb}»`;
const SPELLINGS = /«([^¦]*)¦([^»]*)»/g;
export const forHearth = (text) => text.replace(SPELLINGS, '$1');
export const forDuckDb = (text) => text.replace(SPELLINGS, '$2');

/** Spark's meaning of the functions that DuckDB lacks or defines otherwise. */
export const DUCKDB_MACROS = [
  'spark_concat(a, b) AS a || b',
  'spark_date_add(d, n) AS d + CAST(n AS INT)',
  'spark_datediff(a, b) AS a - b',
  'spark_dayofweek(d) AS dayofweek(d) + 1',
  'spark_pmod(a, b) AS (a % b + b) % b',
];
export const sparkFunction = (name) => spelled(name, `spark_${name}`);
