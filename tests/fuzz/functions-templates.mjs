// Calls over the columns of functions-columns.mjs. `{a|b}` is a choice, and `$NAME` one of those in CHOICES.
import { COLUMNS } from './functions-columns.mjs';

const CHOICES = {
  ANY: Object.keys(COLUMNS).join('|'),
  WHOLE: 'tiny|small|int|mid|long|long|7|-3|0|100L|9007199254740993L',
  EXACT: '$WHOLE|price|ratio|huge|whole|2.5|0.001',
  NUMBER: '$EXACT|$EXACT|float|double|double',
  COUNT: 'small|small|tiny|1|2|3|-1|-2|0|20',
  TEXT: 'text|text|ascii|word|url|rec.k|lower(text)|concat(word, ascii)',
  PART: "word|word|'a'|'/'|'ab'|'aa'|''|'é'|', '|'abcdefgh'",
  TIME: 'ts|ts|ntz|day|date|rec.at',
  LIST: 'ints|longs|doubles|words|nested|pairs',
  ZONE: "'UTC'|'America/New_York'|'+05:30'|'Nowhere'",
  UNIT: 'YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND|MILLISECOND',
  TYPE: 'BOOLEAN|TINYINT|INT|BIGINT|BIGINT|FLOAT|DOUBLE|DOUBLE|DECIMAL(7, 2)|DECIMAL(20, 0)|DECIMAL(38, 12)|STRING|STRING|BINARY|DATE|TIMESTAMP|TIMESTAMP_NTZ',
  COMPARE: '=|<|<=|>|>=|<=>|<>',
  REGEX: `'/'|'ab'|'\\\\.'|'é'|'[0-9]+'|'\\\\s*'|'(a)(b)?'|'^(\\\\w+)'|'(?i)(oak)$'|'(.)\\\\1'|'\\\\b(.)'|'([^/,]*)'|'('|''`,
  PIECE: '$ATOM|$ATOM|$ATOM$TIMES|$ATOM$TIMES|^|$|\\\\b|\\\\B|\\\\z|',
  ATOM: 'a|b|/|.|é|[ab]|[^a]|[^/é]|\\\\w|\\\\s|[а-я😀]',
  TIMES: '*|+|?|*?|+?|??|<2>|<1,3>|<2,>|<0,2>?',
  DIGITS: "'999'|'000'|'9,999,999.99'|'$990,099.00'|'99,000.9'|'0099999999'|'S999'",
  PATH: "'$'|'$.a'|'$.b'|'$.é'|'$.a.b'|'$[0]'|'$.a[1]'|'$[*]'|'$[*].a'|'$.a[*]'|'$[1][*]'|'$.b[*].a'|'$[*][*]'|'a'",
  FIELD:
    'INT|BIGINT|STRING|STRING|DOUBLE|FLOAT|BOOLEAN|DECIMAL(8, 2)|TIMESTAMP|DATE|BINARY|ARRAY<STRING>|ARRAY<BIGINT>|STRUCT<a: STRING, b: INT>|MAP<STRING, STRING>',
  FORMAT: 'yyyy|yy|MM|M|MMM|MMMM|dd|d|D|EEE|Q|G|HH|H|h|a|k|mm|m|ss|s|S|SSS|SSSSSSSS|XXX|Z|VV|z|-|:| |é|[-]',
  CONDITION:
    "flag|small > 2|word = 'a'|text LIKE '%a%'|long > 0|10 / small > 2|cast(number AS DOUBLE) > 5|text RLIKE '[0-9]'|size(ints) > 1|url IS NULL",
  VALUE:
    "word|text|'x'|NULL|upper(word)|cast(10 div small AS STRING)|words[1]|regexp_extract(text, '(a+)')|get_json_object(json, $PATH)",
  AMOUNT: 'small|long|mid|NULL|1|10 div small|cast(number AS BIGINT)|ints[0]|length(text)|hash(word)|int * int',
};

export const TEMPLATES = String.raw`
$NUMBER {+|-|*|/|%|div} $NUMBER
$EXACT {+|-|*|/|%|div} $EXACT
($EXACT {+|*} $EXACT) {-|/|*} $EXACT
{try_add|try_subtract|try_multiply|try_divide|try_mod|pmod}($NUMBER, $NUMBER)
{abs|negative|positive|sign|floor|ceil|round|bround|ln|log1p|isnan|sqrt}($NUMBER)
{round|bround|floor|ceil}($NUMBER, {0|1|2|5|-1|-3|NULL})
round($EXACT / $EXACT, {0|2})
$EXACT / $EXACT {<|>=} 0.5
{log|nanvl|power}($NUMBER, $NUMBER)
width_bucket(double, {0|double}, {100|double}, $COUNT)
$WHOLE {&|^} $WHOLE
{~|bit_count|bin|hex|chr|timestamp_seconds|timestamp_millis|from_unixtime|factorial}($WHOLE)
{shiftleft|shiftright|shiftrightunsigned|bit_get}($WHOLE, {small|tiny|0|7|33|63})
$NUMBER $COMPARE $NUMBER
$TEXT $COMPARE {$TEXT|$PART}
$LIST $COMPARE {reverse(@)|slice(@, 1, 2)|array_distinct(@)}
rec $COMPARE named_struct('k', word, 'n', small, 'at', ts, 'sub', rec.sub)
{greatest|least}({$NUMBER, $NUMBER, $NUMBER|$TEXT, $TEXT|ints, array(small)})
$NUMBER IN ($NUMBER, {1|NULL}, $NUMBER)
{small|long|double|price} IN (0, 1, 2, 3, -1, 7, 8, 9, 4294967295, 9223372036854775807{|, NULL})
{word|text} IN ('a', 'b', 'é', '', 'c', 'd'{|, 'e', 'f', 'g', 'oak'}{|, NULL|, ascii})
ints IN (array(), array(small), array(1))
$ANY IS {|NOT} NULL
($CONDITION) {AND|OR} ($CONDITION) {AND|OR} {|NOT} ($CONDITION)
CASE WHEN $CONDITION THEN $VALUE WHEN $CONDITION THEN $VALUE {|ELSE $VALUE} END
CASE WHEN $CONDITION THEN $AMOUNT WHEN $CONDITION THEN $AMOUNT {|ELSE $AMOUNT} END {|+ 1}
CASE WHEN $CONDITION THEN 'x' WHEN $CONDITION THEN NULL ELSE 'é' END
CASE WHEN $CONDITION THEN $ANY END
if(small = 0, 0, 10 div small) + if(length(text) > 2, length(text), 10 div (length(text) - 3))
coalesce({$VALUE, $VALUE, $VALUE|$AMOUNT, $AMOUNT|rec, NULL|ints, array(10 div small)})
elt({small|2}, $VALUE, $VALUE, $VALUE)
{cast|try_cast}($ANY AS $TYPE)
{cast|try_cast}($NUMBER AS $TYPE)
{cast|try_cast}(number AS $TYPE)
{cast|try_cast}({time|time|ts|ntz|date|day} AS {DATE|TIMESTAMP|TIMESTAMP_NTZ|STRING})
cast(cast($NUMBER AS STRING) AS {DOUBLE|BIGINT|DECIMAL(38, 10)})
{cast|try_cast}({ints|longs|words} AS ARRAY<$TYPE>)
{cast|try_cast}({nested AS ARRAY<ARRAY<STRING>>|pairs AS ARRAY<STRUCT<a: BINARY, b: $TYPE>>|dict AS MAP<{STRING|BINARY}, $TYPE>})
{length|octet_length|lower|upper|initcap|reverse|trim|ltrim|rtrim|ascii|quote|mask|soundex|url_encode|hex|base64}($TEXT)
{lower|upper}(text)
{length|hex|base64|md5|sha1|crc32|is_valid_utf8|make_valid_utf8|try_validate_utf8|validate_utf8}(bytes)
sha2({bytes|text}, {0|256|512})
{unhex(hex)|unbase64(base)|try_to_binary(hex)|to_binary(text, 'utf-8')|decode(bytes, 'UTF-8')|encode(text, 'utf-8')|luhn_check(string(abs(mid)))}
{url_decode|try_url_decode}({url|url_encode(text)|concat(text, '%', hex)})
substring({$TEXT|bytes}, {$COUNT|int}{|, $COUNT|, int})
{left|right|repeat}({$TEXT|$TEXT|bytes}, $COUNT)
overlay({$TEXT, $PART|bytes, bytes}, {$COUNT|int}{|, $COUNT})
{lpad|rpad}($TEXT, $COUNT{|, $PART})
{startswith|endswith|contains|instr|btrim|replace|levenshtein|concat}($TEXT, $PART)
{replace|translate|concat_ws}($TEXT, $PART, $PART)
{split_part|substring_index}($TEXT, $PART, $COUNT)
locate($PART, $TEXT{|, $COUNT})
find_in_set(word, $TEXT)
concat_ws($PART, $TEXT, words, word)
concat(bytes, bytes)
$TEXT {LIKE|ILIKE} {wild|'{|%|a|_}{|%|b|é|_|\\%}{|%|ab|/}{|%|_|a}{|%|A}'}{||| ESCAPE '/'}
{rlike|regexp_count|regexp_instr|regexp_substr|split}($TEXT, $REGEX)
{regexp_extract|regexp_extract_all|split}($TEXT, $REGEX, {0|1|1|2|small})
regexp_replace($TEXT, $REGEX, {''|'é'|'<$0>'|'$1$12'|'\\$'|'$'|word}{||, 2})
{rlike|regexp_count|regexp_substr|split|regexp_instr}($TEXT, '$PIECE$PIECE$PIECE')
{regexp_extract|regexp_extract_all}($TEXT, '$PIECE($PIECE$PIECE){||?|??|<2>|<1,3>}({$PIECE|$PIECE¦$PIECE})$PIECE', {0|1|2})
regexp_replace($TEXT, '($PIECE¦$PIECE$PIECE)$PIECE', '[$1]')
str_to_map($TEXT{|, $PART|, '/', $PART})
{parse_url|try_parse_url}(url, {'HOST'|'PATH'|'QUERY'|'REF'|'PROTOCOL'|'FILE'|'AUTHORITY'|'USERINFO'|'QUERY', 'v'|'QUERY', 'w'})
format_number($NUMBER, {0|1|2|5})
format_string('{%s|%5s|%-4s|%05s} é%%{%d|%05d|%-6d|%s}{%f|%.0f|%08.2f|%7.1f|%d}', $TEXT, $WHOLE, {double|float})
to_char({tiny|int|price|price * 0 + small|ratio}, $DIGITS)
try_to_number({number|trim(to_char(price, $DIGITS))|format_number(abs(int), {0|2})|string(tiny)}, $DIGITS)
conv({number|hex|string(mid)}, {10|16|tiny}, {2|16|36|tiny})
{bitmap_bucket_number|bitmap_bit_position}($WHOLE)
{lower|upper}($TEXT) LIKE '%{a|ab|A|é|ab/|[|i|k}%'
concat(cast({lower(text)|string(mid)|md5(text)} AS {STRING|BINARY}){|, text})
{hash|xxhash64}({bytes|text|$ANY}{|, $ANY})
get_json_object(json, $PATH)
array(get_json_object(json, $PATH), get_json_object(json, $PATH), if(flag, get_json_object(json, $PATH), word))
{json_array_length|json_object_keys}(json)
from_json(json, '{a $FIELD, b $FIELD|a $FIELD|ARRAY<$FIELD>|MAP<STRING, $FIELD>}'{|||, map('mode', 'FAILFAST')})
to_json({$LIST|rec|dict|lookup|struct($ANY, $ANY)|array($ANY)}{||, map('ignoreNullFields', 'false')})
{year|quarter|month|day|dayofweek|dayofyear|weekofyear|hour|minute|second|last_day|dayname|unix_timestamp}($TIME)
extract({SECOND|HOUR|DAY|MINUTE|YEAR|MONTH} FROM {ts|span|months})
{date_trunc('$UNIT', $TIME)|trunc($TIME, '$UNIT')|next_day($TIME, 'Tue')|add_months($TIME, $COUNT)}
$TIME {+|-} {span|months|INTERVAL '1' DAY|INTERVAL '90' MINUTE|$TIME}
{span|months} {*|/} {small|double|mid|price}
timestampadd($UNIT, {small|int}, $TIME)
timestampdiff($UNIT, $TIME, $TIME)
months_between($TIME, $TIME{|, flag})
{from_utc_timestamp($TIME, $ZONE)|to_utc_timestamp($TIME, $ZONE)|convert_timezone({|$ZONE, }$ZONE, ntz)}
{make_date({2020|int}, small, tiny)|make_timestamp(2021, {3|10}, 28 + small % 4, small, tiny, price % 70{|, $ZONE})}
{make_ym_interval(int, small)|make_dt_interval(int, small, tiny, price)|timestamp_seconds({double|price|ratio})}
date_format($TIME, '$FORMAT $FORMAT$FORMAT')
{try_to_timestamp|to_timestamp|to_timestamp_ntz}(time, {'yyyy-MM-dd'|'yyyy-M-d H:m:s'|'yyyy-MM-dd HH:mm:ss{|.SSS}{|XXX|xx|Z}'|"yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"})
try_to_timestamp({logtime, 'dd/MMM/yyyy:HH:mm:ss {Z|XXX|XX}'|translate(time, '-: T', ''), 'yyyyMMdd{|HHmmss|Hmmss|HHmmssSSS}'})
{rec.k|rec.sub.id|rec.sub|pairs.k|pairs.n|upper(rec.k)|rec.sub.x + rec.n|struct($ANY, $ANY)}
{size|reverse|array_distinct|array_compact|sort_array|array_sort|array_min|array_max}($LIST)
{get|element_at|try_element_at}($LIST, $COUNT)
$LIST[{small|long|0}]
{array_contains|array_position|array_remove|array_append|array_prepend}($LIST, get(@, {0|1|small}))
{array_contains|array_position|array_remove}({words, $PART|ints, $COUNT|array(1, 2, NULL), small|doubles, 0.0D})
{concat|array_union|array_intersect|array_except|arrays_overlap|arrays_zip}($LIST, {slice(@, 2, 3)|reverse(@)|array(get(@, 1))})
{array_union|array_intersect|array_except|arrays_overlap}({ints, array(1, small)|words, split(ascii, '/')})
{slice($LIST, $COUNT, $COUNT)|sort_array($LIST, false)|array_insert(ints, $COUNT, small)|flatten(nested)|array_repeat($ANY, small)}
array_join(words, $PART{|, $PART})
array({|$ANY|word, text, 'a'|small, long|rec, NULL|ints, array(small)})
sequence({small, tiny|tiny, small, small|long, long + 3|mid, mid - 9, -2|day, date_add(day, small)})
transform($LIST, {x -> x|(x, i) -> struct(x, i, word)|x -> x IS NULL|x -> 1|x -> string(x)})
transform(ints, x -> {x * small|10 div x|if(x = 0, long, 10 div x)|upper(text)|sequence(0, x)|filter(ints, y -> y > x)})
transform(nested, x -> transform(x, x -> x + 1))
{filter|exists|forall}({ints, x -> {x > small|10 / x > 2|flag}|words, x -> x {LIKE 'a%'|= word}|pairs, x -> x.n > 1})
aggregate(ints, {0L|long|10 div small}, (total, x) -> {total + x|total * 3 + coalesce(x, small)}{|, total -> string(total)})
aggregate(words, word, (total, x) -> concat_ws('/', x, total))
zip_with($LIST, $LIST, (x, y) -> struct(x, y))
array_sort({ints, (a, b) -> {b - a|coalesce(a % 3 - b % 3, 0)|1}|words, (a, b) -> length(concat_ws('', a)) - length(concat_ws('', b))})
{size|map_keys|map_values|map_entries|string}({dict|lookup})
{dict[$PART]|element_at(lookup, $COUNT)|map_contains_key(dict, word)|map('a', 1, 'b', 2)[word]}
{map(word, $ANY, 'oak', NULL)|map_concat(dict, map(word, 1))|map_from_entries(pairs)|map_from_arrays(words, transform(words, x -> 1))|map_from_arrays(ints, words)}
{map_filter(dict, (k, v) -> v > small)|transform_keys(dict, (k, v) -> upper(k))|transform_values(lookup, (k, v) -> size(v) + k)}
map_zip_with(dict, map(word, long), (k, x, y) -> concat_ws('/', k, x, y))
{rand(7) + small|small + rand(7)|if(flag, rand(7), 10 / (small + 4))|concat(word, uuid(3))|transform(ints, x -> x + rand(1))|coalesce(double, rand(2)) > 0.5}
`
  .trim()
  .split('\n');

/** `@` repeats the list that was chosen last. For regular expressions, `¦` becomes `|` and `<1,3>` becomes `{1,3}`. */
export function expanded(random, template) {
  let text = template;
  let list;
  for (let before; before !== text; ) {
    before = text;
    text = text.replace(/\$([A-Z]+)/g, (_, name) => {
      const choice = random.pick(CHOICES[name].split('|'));
      if (name === 'LIST') list = choice;
      return choice;
    });
  }
  while (/\{/.test(text)) text = text.replace(/\{([^{}]*)\}/g, (_, choices) => random.pick(choices.split('|')));
  return text
    .replaceAll('@', list)
    .replaceAll('¦', '|')
    .replace(/<(\d[\d,]*)>/g, '{$1}');
}
