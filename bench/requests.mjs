// A made-up log of an API gateway, as SQL for DuckDB: 64-bit and UUID keys, skewed paths, JSON, arrays and structs.
const draw = (key, salt, count) => `(hash(${key}, ${salt}) % ${count})::BIGINT`;
/** Small numbers are far more frequent than large ones. */
const skewed = (salt, count) => `floor(pow(${draw('i', salt, 1e6)} / 1e6, 3) * ${count})::BIGINT`;
const oneOf = (key, salt, words) => `string_split('${words}', ' ')[1 + ${draw(key, salt, words.split(' ').length)}]`;
const snowflake = (key) => `(1700000000000000000 + ${key} * 4194304 + ${draw(key, 1, 4096)})`;

const RESOURCES = 'orders carts users invoices files search tokens webhooks';
const START = "TIMESTAMP '2026-05-01'";
const SECONDS = 30 * 86_400;

export function tablesAt(scale) {
  const accountCount = 250_000 * scale;
  const requestCount = 3_000_000 * scale;
  const account = skewed(2, accountCount);
  const target = skewed(3, 400_000 * scale);
  return {
    accounts: {
      rowCount: accountCount,
      columns: [
        ['account_id', 'BIGINT', snowflake('i')],
        ['contact', 'STRING', `'Team' || i || '@' || ${oneOf('i', 4, 'example.com EXAMPLE.org example.net')}`],
        ['backup_id', 'BIGINT', `if(i % 50 = 0, ${snowflake(draw('i', 5, accountCount))}, NULL)`],
        ['region', 'STRING', oneOf('i', 6, 'eu eu us us us ap sa')],
      ],
    },
    incidents: {
      rowCount: 2000,
      columns: [
        ['severity', 'INT', `1 + ${draw('i', 7, 4)}`],
        ['opened', 'TIMESTAMP', `${START} + to_seconds(${draw('i', 8, SECONDS)})`],
        ['closed', 'TIMESTAMP', `${START} + to_seconds(${draw('i', 8, SECONDS)} + ${draw('i', 9, 900)})`],
      ],
    },
    requests: {
      rowCount: requestCount,
      columns: [
        ['trace_id', 'STRING', "md5('trace' || i // 2)::UUID"],
        ['account_id', 'BIGINT', snowflake(account)],
        ['at_time', 'TIMESTAMP', `${START} + to_microseconds(i * ${Math.floor((SECONDS * 1e6) / requestCount)})`],
        ['method', 'STRING', oneOf('i', 10, 'GET GET GET GET POST PUT DELETE')],
        [
          'path',
          'STRING',
          `'/v' || (1 + ${target} % 3) || '/' || ${oneOf(target, 11, RESOURCES)} || '/' || md5(${target}::TEXT)[:16]
           || if(${target} % 4 = 0, '?page=' || ${target} % 40, '')`,
        ],
        ['status', 'INT', `${oneOf('i', 12, '200 200 200 200 200 200 201 204 304 400 404 429 500')}::INT`],
        ['latency_ms', 'DOUBLE', `if(i % 97 = 0, NULL, ${skewed(13, 400_000)} / 100)`],
        ['bytes_out', 'BIGINT', skewed(14, 5e9)],
        [
          'context',
          'STRING',
          `json_object('sdk', json_object('name', ${oneOf(account, 15, 'node python go java')}, 'major', ${draw('i', 16, 5)}),
             'retry', ${draw('i', 17, 4)}, 'key', md5(i::TEXT)[:10])`,
        ],
        [
          'flags',
          'STRING[]',
          `[${oneOf('i', 18, 'gzip br cached')}, ${oneOf('i', 19, 'beta canary Légacy')}][:${draw('i', 20, 3)}]`,
        ],
        [
          'peer',
          'STRUCT(ip STRING, asn INT)',
          `{ip: '10.' || ${draw(account, 21, 256)} || '.' || ${draw(account, 22, 256)} || '.1', asn: ${draw(account, 23, 2000)}}`,
        ],
      ],
    },
  };
}
