import { afterAll, expect, test } from 'vitest';
import { Session } from '../dist/index.js';

const session = await Session.open();
afterAll(() => session.close());
await session.query('CREATE TEMP VIEW stock AS SELECT 3 AS `from`');

test('parameters can name tables and columns', async () => {
  const result = await session.query('SELECT IDENTIFIER(:column) FROM IDENTIFIER(:table)', {
    params: { column: 'from', table: 'stock' },
  });
  expect(result.rows()).toEqual([{ from: 3 }]);
});

test('a parameter is never read as more than a name', async () => {
  const query = session.query('SELECT * FROM IDENTIFIER(:table)', { params: { table: 'stock UNION SELECT 1' } });
  await expect(query).rejects.toMatchObject({ condition: 'PARSE_SYNTAX_ERROR' });
});
