import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

/** The share of its rows to run an example on, and what it must print. */
const EXAMPLES = {
  reports: [0.02, /without the cache: \d+ ms\n.*source: 3\nwith the cache: \d+ ms\n.*source: 1\n/],
  training: [0.02, /(cache: \d+ ms\n {2}label = 3\.00 a \+ -2\.00 b\n.*){2}/],
  'storage-levels': [0.01, /DISK_ONLY.*\n.*ms\n.*ms\n {2}32 partitions, 0 bytes in memory, [1-9]\d* on disk/],
  iterations: [0.01, /with checkpoints: \d+ ms\n {2}error 2\.7e-5, final plan of \d lines/],
  exploration: [0.3, /four questions: \d+ ms\nadvice, from \d queries: CACHE /],
};

test.each(Object.entries(EXAMPLES))('examples/%s.mjs', { timeout: 120_000 }, async (name, [scale, expected]) => {
  const { stdout } = await promisify(execFile)(process.execPath, [`examples/${name}.mjs`, `${scale}`]);
  expect(stdout).toMatch(expected);
});
