// session.backup() and `.save`.

import { dirname } from 'node:path';
import { backUp } from '../catalog/backup.js';
import type { CacheRecord } from '../catalog/definitions.js';
import { assertOutsideStores } from '../catalog/store-guard.js';
import { SqlError } from '../core/errors.js';
import { realPathOf } from '../core/real-path.js';
import type { Engine } from '../engine/engine.js';
import type { StatementContext } from '../engine/statement-context.js';
import { resolvePath } from '../sources/file-system.js';
import { isRemote } from '../sources/paths.js';
import { inTurnAt } from './external-writes.js';

/** A temporary store keeps no records, so they are made from its entries of stored tables and views. */
function cacheRecordsOf({ catalog, cache }: Engine): CacheRecord[] {
  if (catalog.isDurable) return catalog.cacheRecords();
  return cache.entries.flatMap(({ origin, spec }) =>
    catalog.snapshot.objects.has(origin)
      ? { name: origin, objectId: origin, level: spec.level.name, isManual: spec.isManual }
      : [],
  );
}

export async function backUpStore(given: string, context: StatementContext): Promise<void> {
  const { engine } = context;
  const path = typeof given === 'string' ? resolvePath(given) : undefined;
  if (path === undefined || isRemote(path))
    throw new SqlError('INVALID_ARGUMENT', 'A backup goes to a local folder, whose path is a string.');
  engine.restrictions.assertWritable();
  engine.restrictions.assertAllowed({ path });
  await assertOutsideStores(dirname(realPathOf(path)), false);
  const work = () => backUp(engine.catalog, cacheRecordsOf(engine), path, () => context.assertWanted());
  await inTurnAt(path, context, work);
}
