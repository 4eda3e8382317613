// The Storage page of a session.

import { adviceFor } from '../cache/advice/advisor.js';
import type { Advice } from '../cache/advice/scope.js';
import { SqlError } from '../core/errors.js';
import { adviceScopeOf } from '../engine/advice-scope.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import { type StoragePage, serveStoragePage } from './server.js';
import { storageSnapshot } from './take-snapshot.js';

/** Advice takes planning, so it is worked out again only after a query has run, or the entries or names have changed. */
function rememberedAdvice(runner: StatementRunner): () => Promise<Advice[]> {
  let last: Readonly<{ basis: readonly unknown[]; advice: Advice[] }> | undefined;
  return async () => {
    const { history, database, temporary, settings } = runner.state;
    const { cache, catalog } = runner.engine;
    const hits = `${cache.entries.map(({ id, usage }) => [id, usage.hits])}`;
    const basis = [history.at(-1), hits, database, temporary, settings, catalog.snapshot];
    if (!last?.basis.every((item, i) => item === basis[i]))
      last = { basis, advice: (await runner.run({}, (context) => adviceFor(adviceScopeOf(context)))).value };
    return last.advice;
  };
}

export async function serveUi(runner: StatementRunner, port = 0): Promise<StoragePage> {
  const advice = rememberedAdvice(runner);
  const snapshot = async () => storageSnapshot(runner.engine, runner.state.history, await advice());
  const page = await serveStoragePage(snapshot, port).catch((error: Error) => {
    throw new SqlError('INVALID_ARGUMENT', `Cannot serve the Storage page on port ${port}: ${error.message}`);
  });
  if (runner.closing.aborted) await page.close();
  runner.assertOpen();
  runner.closing.addEventListener('abort', page.close);
  return page;
}
