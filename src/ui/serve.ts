// The Storage page of a session.

import { SqlError } from '../core/errors.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import { PageAdvice } from './advice.js';
import { Freshness } from './freshness.js';
import { type StoragePage, serveStoragePage } from './server.js';
import { storageSnapshot } from './take-snapshot.js';

export async function serveUi(runner: StatementRunner, port: number): Promise<StoragePage> {
  const advice = new PageAdvice(runner);
  const freshness = new Freshness(runner);
  const snapshot = async () => {
    await freshness.update();
    return storageSnapshot(runner, await advice.items(), freshness.isOutOfDate);
  };
  const page = await serveStoragePage(snapshot, port).catch((error: Error) => {
    throw new SqlError('INVALID_ARGUMENT', `Cannot serve the Storage page on port ${port}: ${error.message}`);
  });
  if (runner.closing.aborted) await page.close();
  runner.assertOpen();
  runner.closing.addEventListener('abort', page.close);
  return page;
}
