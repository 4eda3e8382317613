// Flips bits all over the file of a managed table. BIT_STEP=1 tries every bit.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { arraysOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const BIT_STEP = Number(process.env.BIT_STEP ?? 23);
const ANSWER = 'SELECT *, (SELECT count(*) FROM t WHERE id > 15 AND label IS NOT NULL) FROM t';

async function outcomeOf(path) {
  const session = await Session.open({ path, threads: 1 });
  try {
    return await arraysOf(session, ANSWER).catch(({ condition }) => condition);
  } finally {
    await session.close();
  }
}

test('no flipped bit changes the rows of a managed table', { timeout: 0 }, async () => {
  const [original, copies] = [temporaryFolder(), temporaryFolder()];
  const session = await openSession(
    { path: original },
    "CREATE TABLE t AS SELECT id, IF(id % 3 = 0, NULL, IF(id % 2 = 0, 'even', 'odd')) AS label FROM range(20)",
  );
  const expected = await arraysOf(session, ANSWER);
  await session.close();
  const bitCount = readFileSync(filesUnder(original, '.parquet')[0]).length * 8;
  for (let bit = 0; bit < bitCount; bit += BIT_STEP) {
    // A process remembers the footers of managed files by path, so each damage needs a store of its own.
    const path = join(copies, String(bit));
    cpSync(original, path, { recursive: true });
    const [file] = filesUnder(path, '.parquet');
    const bytes = readFileSync(file);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    writeFileSync(file, bytes);
    expect([expected, 'FAILED_READ_FILE.NO_HINT'], `bit ${bit}`).toContainEqual(await outcomeOf(path));
    rmSync(path, { recursive: true });
  }
});
