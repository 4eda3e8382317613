// How Spark spells what people know from Postgres and DuckDB. Errors quote this table, and a test runs every spelling.

export type Habit = Readonly<{
  /** Names of functions or of types, separated by spaces. */
  functions?: string;
  types?: string;
  /** Text that must include the place where the statement fails. */
  syntax?: RegExp;
  write: string;
  note?: string;
}>;

const FROM_ONE = 'It counts from 1, while list[0] is the first element.';
const PATTERN_LETTERS = 'Patterns have letters such as yyyy, MM, dd, HH, mm and ss.';
const NO_CONSTRAINTS = 'There are no keys to conflict on, so the condition names them.';

// biome-ignore format: One habit on each line reads as a table.
export const HABITS: readonly Habit[] = [
  { types: 'text citext bpchar nvarchar clob name enum', write: 'STRING' },
  { types: 'uuid', write: 'STRING', note: 'uuid() makes such text.' },
  { types: 'json jsonb', write: 'STRING', note: 'get_json_object and from_json read JSON text.' },
  { types: 'timestamptz', syntax: /\btimestamp(\(\d\))? with time zone/, write: 'TIMESTAMP' },
  { types: 'datetime', write: 'TIMESTAMP_NTZ' },
  { types: 'bool', write: 'BOOLEAN' },
  { types: 'int1', write: 'TINYINT' },
  { types: 'int2 utinyint', write: 'SMALLINT' },
  { types: 'int4 usmallint', write: 'INT' },
  { types: 'int8 uinteger', write: 'BIGINT' },
  { types: 'serial bigserial smallserial', write: 'BIGINT', note: 'Nothing numbers new rows, so give the values yourself.' },
  { types: 'hugeint uhugeint ubigint', write: 'DECIMAL(38, 0)' },
  { types: 'money', write: 'DECIMAL(19, 2)' },
  { types: 'float4', write: 'FLOAT' },
  { types: 'float8', syntax: /\bdouble precision\b/, write: 'DOUBLE' },
  { types: 'bytea blob varbinary', write: 'BINARY' },
  { types: 'hstore', write: 'MAP<STRING, STRING>' },
  { types: 'list', syntax: /\w ?\[\]/, write: 'ARRAY<INT>' },
  { syntax: /(?<=(::|\bas ))(varchar|character varying)\b|\bcharacter varying\b/, write: 'CAST(n AS STRING)' },

  { functions: 'arg_max argmax', write: 'max_by(value, key)' },
  { functions: 'arg_min argmin', write: 'min_by(value, key)' },
  { functions: 'list', write: 'collect_list(value)' },
  { functions: 'group_concat', write: "string_agg(text, ', ')" },
  { functions: 'arbitrary', write: 'any_value(value)' },
  { functions: 'countif', write: 'count_if(a > b)' },
  { functions: 'quantile_cont', write: 'percentile(value, 0.5)' },
  { functions: 'quantile quantile_disc', write: 'percentile_disc(0.5) WITHIN GROUP (ORDER BY value)' },
  { functions: 'approx_quantile', write: 'approx_percentile(value, 0.5)' },
  { functions: 'json_agg jsonb_agg json_group_array', write: 'to_json(collect_list(value))' },

  { functions: 'unnest', write: 'explode(list)', note: 'posexplode numbers the elements too.' },
  { functions: 'generate_series', write: 'explode(sequence(1, 10))', note: 'sequence also takes dates and a step.' },
  { functions: 'list_value list_pack', syntax: /(\barray ?|(?<=(\bselect|[,(=]) ?))\[[^\]]*/, write: 'array(1, 2, 3)' },
  { functions: 'array_length list_length', write: 'size(list)' },
  { functions: 'list_contains list_has array_has', syntax: /\S+ ?= ?any ?\(/, write: 'array_contains(list, value)' },
  { functions: 'list_has_any', syntax: /&&/, write: 'arrays_overlap(list, list)' },
  { functions: 'list_has_all', syntax: /@>|<@/, write: 'forall(list, v -> array_contains(list, v))' },
  { functions: 'list_extract list_element array_extract', write: 'element_at(list, 1)', note: FROM_ONE },
  { functions: 'list_slice array_slice', syntax: /\[ ?\d* ?: ?-?\d* ?\]/, write: 'slice(list, 2, 3)', note: 'It takes a start from 1 and a length.' },
  { functions: 'list_transform list_apply array_transform', write: 'transform(list, v -> v + 1)' },
  { functions: 'list_filter array_filter', write: 'filter(list, v -> v > 0)' },
  { functions: 'list_reduce list_sum list_aggregate', write: 'aggregate(list, 0, (total, v) -> total + v)' },
  { functions: 'list_sort', write: 'array_sort(list)' },
  { functions: 'list_distinct', write: 'array_distinct(list)' },
  { functions: 'list_append', write: 'array_append(list, value)' },
  { functions: 'list_position', write: 'array_position(list, value)' },
  { functions: 'list_concat array_cat array_concat', write: 'concat(list, list)' },
  { functions: 'array_to_string', write: "array_join(list, ', ')" },
  { functions: 'struct_pack row', syntax: /\{ ?['\w]/, write: "named_struct('a', a, 'b', b)" },

  { functions: 'json_extract json_extract_string json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text json_value', syntax: /[\w.]* ?(->>|#>>?|-> ?(?='))/, write: "get_json_object(json, '$.name')" },
  { functions: 'json_build_object jsonb_build_object json_object row_to_json to_jsonb', write: "to_json(named_struct('a', a))" },
  { functions: 'json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text', write: "explode(from_json(json, 'ARRAY<STRING>'))" },
  { functions: 'json_each jsonb_each json_each_text jsonb_each_text', write: "explode(from_json(json, 'MAP<STRING, STRING>'))" },
  { functions: 'json_keys jsonb_object_keys', write: 'json_object_keys(json)' },
  { functions: 'jsonb_array_length', write: 'json_array_length(json)' },

  { functions: 'strftime', write: "date_format(ts, 'yyyy-MM-dd HH:mm')", note: PATTERN_LETTERS },
  { functions: 'strptime try_strptime', write: "to_timestamp('31.01.2025', 'dd.MM.yyyy')", note: PATTERN_LETTERS },
  { functions: 'epoch', write: 'unix_seconds(ts)' },
  { functions: 'epoch_ms', write: 'unix_millis(ts)', note: 'timestamp_millis goes the other way.' },
  { functions: 'epoch_us', write: 'unix_micros(ts)' },
  { functions: 'age', write: 'timestampdiff(DAY, ts, current_timestamp())' },
  { functions: 'time_bucket date_bin', write: "window(ts, '15 minutes').start" },
  { functions: 'datetrunc', write: "date_trunc('month', ts)" },
  { functions: 'today', write: 'current_date()' },
  { functions: 'clock_timestamp statement_timestamp transaction_timestamp get_current_timestamp', write: 'current_timestamp()' },
  { functions: 'isodow', write: 'weekday(ts) + 1' },
  { functions: 'week', write: 'weekofyear(ts)' },
  { functions: 'timezone', syntax: /\bat time zone\b/, write: "convert_timezone('Europe/Oslo', ts)", note: 'That gives the local time there. convert_timezone(from, to, ts) takes both zones.' },

  { functions: 'strpos', write: "instr(text, 'a')" },
  { functions: 'string_split str_split string_to_array regexp_split_to_array string_split_regex', write: "split(text, ',')", note: 'The separator is a regular expression.' },
  { functions: 'regexp_split_to_table string_to_table', write: "explode(split(text, ','))" },
  { functions: 'starts_with prefix', write: "startswith(text, 'a')" },
  { functions: 'ends_with suffix', write: "endswith(text, 'a')" },
  { functions: 'regexp_match', write: "regexp_extract(text, '([0-9]+)', 1)" },
  { functions: 'regexp_matches regexp_full_match', syntax: /\bsimilar to\b|!?~\*? ?(?=['$?:])/, write: "text RLIKE '^a.*z$'", note: 'Start the pattern with (?i) to ignore case.' },
  { functions: 'format', write: "format_string('%s: %d', text, n)" },
  { functions: 'strlen', write: 'octet_length(text)' },
  { functions: 'to_hex', write: 'hex(n)' },
  { functions: 'sha256', write: 'sha2(text, 256)' },
  { functions: 'to_base64', write: 'base64(text)' },
  { functions: 'from_base64', write: "unbase64('YQ==')" },
  { functions: 'editdist3', write: "levenshtein(text, 'a')" },
  { functions: 'gen_random_uuid uuid_generate_v4 uuidv4', write: 'uuid()' },
  { functions: 'pg_typeof', write: 'typeof(value)' },
  { functions: 'iif', write: 'if(a > b, a, b)' },
  { syntax: /\be'/, write: "'one\\ntwo'", note: 'Every string takes backslash escapes.' },
  { syntax: /\$\$/, write: "r'text'", note: 'In such a string a backslash is itself.' },
  { syntax: /\$[a-z_]\w*/, write: ':name', note: '$1 and ? take values in order.' },
  { syntax: /(?<=\w ?)\*\* ?\w*/, write: 'power(a, b)' },
  { syntax: /\/\//, write: 'a DIV b' },
  { syntax: /\b(is|not)null\b(?! ?\()/, write: 'value IS NULL' },

  { functions: 'read_csv read_csv_auto', write: "SELECT * FROM 'sales.csv' WITH (sep ',')" },
  { functions: 'read_parquet parquet_scan', write: "SELECT * FROM 'sales.parquet'" },
  { functions: 'read_json read_json_auto read_ndjson read_ndjson_auto', write: "SELECT * FROM 'sales.json'" },
  { syntax: /(\b(as|table|into|update) |\.)"[^"]+"|"[^"]+"\.\S?|\b(from|join) "\w+"/, write: 'SELECT a AS `Major Genre` FROM `t`', note: 'Names take backticks, and double quotes make a string.' },
  { syntax: /\bdistinct on ?\([^)]*\) ?\S* ?\S*/, write: 'SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY key ORDER BY ts DESC) = 1' },
  { syntax: /\* exclude\b ?\(? ?\w*/, write: 'SELECT * EXCEPT (a) FROM t' },
  { syntax: /\* (replace|rename) ?\( ?\S* ?\S*/, write: 'SELECT * EXCEPT (a), a + 1 AS a FROM t' },
  { syntax: /\bfetch (first|next)\b|\bselect top \d+/, write: 'SELECT * FROM t LIMIT 10' },
  { syntax: /\busing sample\b|\btablesample (system|bernoulli|reservoir|\d)/, write: 'SELECT * FROM t TABLESAMPLE (10 PERCENT)' },
  { syntax: /\bwith ordinality\b/, write: 'SELECT * FROM t, LATERAL posexplode(list)', note: 'Positions count from 0.' },
  { syntax: /\bas (not )?materialized\b/, write: 'WITH c AS (SELECT * FROM t) SELECT * FROM c', note: 'CACHE TABLE keeps rows.' },
  { syntax: /\b(array_agg|string_agg|list)\([^()]* order by\b/, write: "string_agg(text, ', ') WITHIN GROUP (ORDER BY key)", note: 'For an array, sort it with array_sort.' },
  { syntax: /\bon conflict\b|\binsert or (replace|ignore)\b/, write: 'MERGE INTO t USING t AS new ON t.key = new.key WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *', note: NO_CONSTRAINTS },
  { syntax: /\breturning\b ?\S*/, write: 'SELECT * FROM t WHERE key = 1', note: 'A write gives no rows, so read them in a statement of their own.' },
  { syntax: /^ ?copy \S+ (\([^)]*\) )?from\b/, write: "INSERT INTO t BY NAME SELECT * FROM 'sales.csv'" },
  { syntax: /^ ?create (or replace )?macro\b/, write: 'CREATE FUNCTION twice(x INT) RETURN x * 2' },
  { syntax: /^ ?truncate (?!table\b)\S+/, write: 'TRUNCATE TABLE t' },
  { syntax: /^ ?summarize\b/, write: 'SELECT count(a), min(a), max(a), avg(a) FROM t', note: 'A DataFrame has summary().' },
  { syntax: /^ ?(attach|install|load)\b ?\S*/, write: "SELECT * FROM 'sales.parquet'", note: 'Files, SQLite databases among them, are read by their path, with no extension to load.' },
  { syntax: /\b(information_schema|pg_catalog)\.|\bpg_tables\b|\bduckdb_(tables|columns)\b|^ ?(pragma\b|\\d)/, write: 'SHOW TABLES', note: 'DESCRIBE lists the columns of one.' },
];

/** How much text on either side of a failure is searched. */
const SEARCH_RADIUS = 200;

/** A sentence or two, with a leading space. */
const adviceOf = (habit: Habit | undefined) =>
  habit && ` In Spark's SQL, write it like this: ${habit.write}${habit.note ? ` (${habit.note})` : ''}`;

const adviceByName = (kind: 'functions' | 'types', name: string) =>
  adviceOf(HABITS.find((habit) => habit[kind]?.split(' ').includes(name.toLowerCase())));

export const adviceOnFunction = (name: string) => adviceByName('functions', name);
export const adviceOnType = (name: string) => adviceByName('types', name);

/** For a statement that fails at `offset`. The patterns see it in lower case, with single spaces. */
export function adviceOnSyntax(sql: string, offset: number): string | undefined {
  const simplified = (text: string) => text.toLowerCase().replace(/\s+/g, ' ');
  const before = simplified(sql.slice(Math.max(0, offset - SEARCH_RADIUS), offset));
  const text = before + simplified(sql.slice(offset, offset + SEARCH_RADIUS));
  const includesFailure = ({ 0: matched, index }: RegExpExecArray) =>
    index <= before.length && before.length < index + matched.length;
  return adviceOf(
    HABITS.find(({ syntax }) => syntax && [...text.matchAll(new RegExp(syntax, 'g'))].some(includesFailure)),
  );
}
