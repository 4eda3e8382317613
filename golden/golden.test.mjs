// The flags `contains=X` and `lacks=X` state what a case is there to show, so that regenerating cannot hide its loss.
import { expect, test } from 'vitest';
import { goldenFiles, runGolden } from './run.mjs';

test.each(goldenFiles)('%s', async (file) => {
  for (const { sql, flags, expected, actual } of await runGolden(file)) {
    expect.soft(actual, sql).toBe(expected);
    for (const [check, text] of flags.map((flag) => flag.split('=')))
      expect.soft(actual.includes(text), `${check} ${text}: ${sql}`).toBe(check === 'contains');
  }
});
