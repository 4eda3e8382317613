// The queries of sql-tests/, with tokens dropped, swapped and replaced. MUTATIONS=100000 makes the long run.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseScript } from '../../sql-tests/script.mjs';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { faultOf } from './faults.mjs';

const MUTATIONS = Number(process.env.MUTATIONS ?? 800);
const FOLDER = join(import.meta.dirname, '../../sql-tests');
const SCRIPTS = readdirSync(FOLDER).filter((name) => name.endsWith('.test'));

const TOKEN = /'[^']*'|[\w.]+|[<>=!|-]+|\S/g;
const ODD_VALUES = [
  ...'NULL 0 -1 1.5 1e308 -2147483648 9223372036854775807 true * ? :p x.y'.split(' '),
  ...["''", "'é😀'", "'%'", "'\\\\'", "X'ff'", "double('NaN')", "DATE '0001-01-01'", "TIMESTAMP '9999-12-31 23:59:59'"],
  ...[
    'array()',
    'array(NULL)',
    'map()',
    'map(1, 2)',
    'struct()',
    'struct(1, NULL)',
    'INTERVAL 1 DAY',
    'INTERVAL 1 MONTH',
  ],
  ...['(SELECT 1)', '(SELECT max(id) FROM range(2))', 'count(*)', 'rank() OVER (ORDER BY 1)', 'explode(array(1))'],
  ...['rand(1)', 'x -> x', 'grouping_id()', 'a => 1', '99999999999999999999999999999999999999'],
];

const classOf = (token, next) => {
  if (/^[\d']/.test(token)) return 'value';
  if (/^[a-z]/.test(token)) return next === '(' ? 'function' : 'name';
  return /^[A-Z]/.test(token) ? 'keyword' : 'sign';
};

/** A token of the same class mostly gets past the parser, which is where the faults are. */
function mutated(random, tokens, vocabulary) {
  const at = random.below(tokens.length);
  const tokenClass = classOf(tokens[at], tokens[at + 1]);
  if (random.chance(0.15))
    return random.pick([
      tokens.slice(0, at + 1),
      tokens.toSpliced(at, 1 + random.below(3), ' '),
      tokens.toSpliced(at, 0, random.pick(tokens)),
      tokens.with(at, tokens[at].slice(1) + random.pick(['\0', '`', '/*', '\ud800', ';'])),
    ]);
  if (tokenClass === 'sign' && random.chance(0.9)) return mutated(random, tokens, vocabulary);
  const isOperand = tokenClass === 'value' || tokenClass === 'name';
  return tokens.with(at, random.pick(isOperand && random.chance(0.7) ? ODD_VALUES : vocabulary[tokenClass]));
}

test.each(SCRIPTS)('mutations of %s give rows or a SqlError', { timeout: 0 }, async (script) => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const cases = parseScript(readFileSync(join(FOLDER, script), 'utf8'));
  const session = await openSession();
  for (const { directive, sql } of cases) if (directive === 'statement') await session.query(sql);
  const queries = cases
    .filter(({ sql }) => /^(SELECT|WITH|VALUES|FROM|\()/.test(sql))
    .map(({ sql }) => sql.match(TOKEN));
  const vocabulary = { value: ['1'], function: ['abs'], name: ['id'], keyword: [], sign: [','] };
  for (const tokens of queries)
    for (const [i, token] of tokens.entries()) vocabulary[classOf(token, tokens[i + 1])].push(token);
  const faults = [];
  for (let i = 0; queries.length > 0 && i < MUTATIONS / SCRIPTS.length; i++) {
    const once = mutated(random, random.pick(queries), vocabulary);
    const sql = (random.chance(0.3) ? mutated(random, once, vocabulary) : once).join(' ');
    // A mutation may ask for endless work, such as a range of 2^63 rows. It must then heed the signal.
    const fault = await faultOf(async () =>
      (await session.query(sql, { signal: AbortSignal.timeout(2000) })).format('hive'),
    );
    if (fault) faults.push(`${sql} => ${fault}`);
  }
  expect(faults).toEqual([]);
  expect(session.memoryUsage().executionBytes).toBe(0);
});
