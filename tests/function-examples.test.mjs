// Runs the examples in the function definitions: on literals, and again on columns with generated code.
import { afterAll, expect, test } from 'vitest';
import { Session } from '../dist/index.js';
import { FUNCTIONS } from '../src/functions/registry.ts';

const session = await Session.open({
  settings: { 'spark.sql.session.timeZone': 'UTC', 'hearth.execution.kernels': 'always' },
});
afterAll(() => session.close());

const LITERAL = /(?<![\w'.])(?:(?:DATE|TIMESTAMP) '[^']*'|'[^'\\]*'|\d+(?:\.\d+)?)(?![\w'.])/g;

async function answer(select) {
  const { columns } = await session.query(select);
  const names = columns.map((_, i) => `c${i}`);
  const result = await session.query(
    `SELECT ${names.map((name) => `CAST(${name} AS STRING)`)} FROM (${select}) AS t(${names})`,
  );
  return result.format('hive');
}

/** The example with each of its literals in turn read from a column. */
function* columnVariants(example) {
  for (const { 0: literal, index } of example.matchAll(LITERAL)) {
    const before = example.slice(0, index);
    if (before.split("'").length % 2 === 1)
      yield `SELECT ${before}v${example.slice(index + literal.length)} FROM VALUES (${literal}) AS t(v)`;
  }
}

const typesOf = (sql) =>
  session.query(sql).then(
    ({ columns }) => `${columns.map(({ type }) => type)}`,
    () => undefined,
  );
const documented = FUNCTIONS.filter(({ doc }) => doc);

test.each(documented.map((definition) => [definition.name, definition]))('%s', async (_, { examples = {} }) => {
  expect(Object.keys(examples)).not.toHaveLength(0);
  for (const [example, expected] of Object.entries(examples)) {
    expect(await answer(`SELECT ${example}`), example).toBe(expected);
    const types = await typesOf(`SELECT ${example}`);
    for (const variant of example.includes(' FROM VALUES') ? [] : columnVariants(example)) {
      // Some arguments must be constants, and some literals decide the result's type.
      if ((await typesOf(`${variant} LIMIT 0`)) === types) expect(await answer(variant), variant).toBe(expected);
    }
  }
});
