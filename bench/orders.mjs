// Made-up customers, orders and line items with the columns and proportions of TPC-H's, as SQL for DuckDB.
const pick = (salt, count) => `(hash(i * 100 + ${salt}) % ${count})::INT`;
const choice = (salt, words) => `${JSON.stringify(words).replaceAll('"', "'")}[1 + ${pick(salt, words.length)}]`;
const day = (salt) => `DATE '1992-01-02' + ${pick(salt, 2500)}`;
const numbered = (prefix, number) => `'${prefix}#' || lpad((${number})::TEXT, 9, '0')`;

const WORDS =
  'bold final pending ironic quiet even pinto beans foxes deposits, requests accounts wake sleep among the'.split(' ');
const phrase = (salt, count) => `concat_ws(' ', ${Array.from({ length: count }, (_, i) => choice(salt + i, WORDS))})`;

/** Each column is a name, a type and an expression of the row number `i`. */
export const tablesAt = (scale) => ({
  customer: {
    rowCount: 150_000 * scale,
    columns: [
      ['c_custkey', 'BIGINT', 'i'],
      ['c_name', 'STRING', numbered('Customer', 'i')],
      ['c_acctbal', 'DECIMAL(15,2)', `${pick(1, 1_100_000)} / 100 - 1000`],
      ['c_mktsegment', 'STRING', choice(2, ['AUTOMOBILE', 'BUILDING', 'FURNITURE', 'HOUSEHOLD', 'MACHINERY'])],
    ],
  },
  orders: {
    rowCount: 1_500_000 * scale,
    columns: [
      ['o_orderkey', 'BIGINT', 'i'],
      ['o_custkey', 'BIGINT', pick(1, Math.round(100_000 * scale))],
      ['o_orderstatus', 'STRING', choice(2, ['F', 'O', 'P'])],
      ['o_totalprice', 'DECIMAL(15,2)', `900 + ${pick(3, 50_000_000)} / 100`],
      ['o_orderdate', 'DATE', day(4)],
      ['o_orderpriority', 'STRING', choice(5, ['1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED', '5-LOW'])],
      ['o_clerk', 'STRING', numbered('Clerk', pick(6, 1000))],
      ['o_comment', 'STRING', phrase(7, 7)],
    ],
  },
  lineitem: {
    rowCount: 6_000_000 * scale,
    columns: [
      ['l_orderkey', 'BIGINT', 'i // 4'],
      ['l_partkey', 'BIGINT', pick(1, 200_000)],
      ['l_suppkey', 'BIGINT', pick(2, 10_000)],
      ['l_linenumber', 'INT', 'i % 4 + 1'],
      ['l_quantity', 'DECIMAL(15,2)', `1 + ${pick(3, 50)}`],
      ['l_extendedprice', 'DECIMAL(15,2)', `900 + ${pick(4, 10_000_000)} / 100`],
      ['l_discount', 'DECIMAL(15,2)', `${pick(5, 11)} / 100`],
      ['l_tax', 'DECIMAL(15,2)', `${pick(6, 9)} / 100`],
      ['l_returnflag', 'STRING', choice(7, ['A', 'N', 'R'])],
      ['l_linestatus', 'STRING', choice(8, ['F', 'O'])],
      ['l_shipdate', 'DATE', day(9)],
      ['l_commitdate', 'DATE', day(10)],
      ['l_receiptdate', 'DATE', day(11)],
      ['l_shipinstruct', 'STRING', choice(12, ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN'])],
      ['l_shipmode', 'STRING', choice(13, ['AIR', 'MAIL', 'RAIL', 'SHIP', 'TRUCK'])],
      ['l_comment', 'STRING', phrase(14, 4)],
    ],
  },
});
