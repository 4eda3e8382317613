// The rows that all files of the Parquet fuzz hold. As a command, it writes them to the file that its argument names.
import { Session } from '../../../dist/index.js';

export const FIXTURE_ROWS = 600;

const draw = (salt, count) => `pmod(hash(id, ${salt}), ${count})`;
const sometimes = (salt, value) => `IF(${draw(salt, 5)} = 0, NULL, ${value})`;

/** Some columns ascend, so that bounds tell pages apart. Others repeat, have stretches of NULLs, or change their lane. */
export const rowsSql = (rowCount) => `
  SELECT id, int(id div 7) * 2 AS step, ${sometimes(1, draw(2, 12))} AS small, ${sometimes(3, `${draw(4, 2)} = 0`)} AS flag,
    IF(id div 90 % 3 = 1, NULL, id * 3) AS gappy, ${sometimes(5, `xxhash64(${draw(6, 40)})`)} AS wide,
    CASE id div 150 % 3 WHEN 0 THEN -id WHEN 1 THEN id * 5000000000 ELSE xxhash64(id) END AS mixed,
    ${sometimes(7, `IF(id % 211 = 5, double('nan'), id / 4 - 20)`)} AS ratio, float(${draw(8, 30)} / 8) AS single,
    ${sometimes(9, `CAST((id - 300) / 4 AS DECIMAL(9, 2))`)} AS price,
    ${sometimes(10, `CAST(IF(id % 400 < 200, id - 100, (id - 300) * 1234567890123456789012.5) AS DECIMAL(38, 1))`)} AS huge,
    ${sometimes(11, `element_at(array('bus', 'tram', '', 'férry'), ${draw(12, 4)} + 1)`)} AS mode,
    'k' || lpad(id * 2, 7, '0') || repeat('é', IF(id % 97 = 0, 70, ${draw(13, 4)})) AS name,
    IF(id < 250, 'n' || id % 3, ${sometimes(14, 'string(hash(id))')}) AS note,
    ${sometimes(15, `unhex(hex(${draw(16, 300)}))`)} AS bytes, date_add(DATE '1969-12-01', int(id div 9)) AS day,
    ${sometimes(17, 'timestamp_millis(id * 1001 - 90000)')} AS instant,
    ${sometimes(18, `transform(slice(sequence(0, 39), 1, IF(id % 101 = 0, 40, ${draw(19, 4)})), i -> IF((id + i) % 6 = 0, NULL, 't' || (id + i) % 5))`)} AS tags,
    ${sometimes(20, `named_struct('city', ${sometimes(21, `'c' || ${draw(22, 6)}`)}, 'at', ${sometimes(23, "named_struct('x', id, 'y', nullif(id % 4, 0))")})`)} AS place,
    ${sometimes(24, `transform(slice(array(0, 1, 2), 1, ${draw(25, 4)}), i -> IF((id + i) % 7 = 0, NULL, named_struct('sku', 's' || i, 'sizes', nullif(slice(array(i, NULL, int(id)), 1, int((id + i) % 4)), array(1)))))`)} AS items,
    ${sometimes(26, `map('a', named_struct('n', id % 5, 's', 'v'), 'k' || id % 2, NULL)`)} AS lookup
  FROM range(${rowCount})`;

if (process.argv[1] === import.meta.filename) {
  const session = await Session.open();
  await session.query(`COPY (${rowsSql(process.argv[3] ?? FIXTURE_ROWS)}) TO '${process.argv[2]}'`);
  await session.close();
}
