// Writing rows into files outside the store.

import type { TableDefinition } from '../catalog/definitions.js';
import { fileOptionsOf } from '../catalog/definitions.js';
import { assertOutsideStores } from '../catalog/store-guard.js';
import { SqlError } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { TableLayout } from '../logical/table.js';
import { isForeign } from '../sources/file-names.js';
import { locationOf, withoutAccess } from '../sources/file-system.js';
import { isGlob } from '../sources/glob.js';
import { writingOptions } from '../sources/like-spark.js';
import { listEntries } from '../sources/list-files.js';
import { isRemote } from '../sources/paths.js';
import type { WriteSpec } from '../sources/writing/partitioned-writer.js';
import { type Replacement, writeFolder, writeSingleFile } from '../sources/writing/publish.js';
import { sessionZone } from './constants.js';
import type { Write } from './new-rows.js';
import { batchesOf, writeHostOf } from './new-rows.js';
import { replacedBy } from './partition-choice.js';
import type { TableTest } from './snapshot-guard.js';
import { hasFilesAt } from './snapshot-guard.js';

type Destination = Pick<TableDefinition, 'format' | 'options' | 'columns' | 'properties'>;

export const specOf = (
  { format, options, properties }: Destination,
  { schema, partitionColumnCount }: TableLayout,
  context: StatementContext,
): WriteSpec => ({
  format,
  schema,
  partitionColumnCount,
  options: {
    timezone: sessionZone(context),
    ...writingOptions(format, withoutAccess(fileOptionsOf({ format, options, properties }))),
  },
  host: writeHostOf(context),
});

/** With `isSingleFile`, a path that does not exist yet becomes one file rather than a folder. */
export async function writeExternal(
  destination: Destination,
  write: Write,
  context: StatementContext,
  isSingleFile = false,
): Promise<void> {
  const { layout, overwrite } = write;
  const location = locationOf(destination.options.path, destination.options, context.settings);
  await context.engine.restrictions.assertWritableAt(location);
  if (!isRemote(location.path)) await assertOutsideStores(location.path, overwrite !== undefined);
  const spec = specOf(destination, layout, context);
  const entries = await listEntries(location, () => false);
  const file = entries?.find(({ names }) => names.length === 0)?.file;
  const refusal = (reason: string) => new SqlError('PATH_ALREADY_EXISTS', `${location.path} ${reason}.`);
  if (!entries && !isSingleFile && isGlob(location.path))
    throw new SqlError('INVALID_ARGUMENT', `Rows cannot be written to the pattern ${location.path}.`);
  if (entries && !file && isSingleFile) throw refusal('is a folder, not a file');
  if (file && !overwrite) throw refusal('is a single file, to which rows cannot be added. Use a folder');
  if (file && isForeign(file.path, spec.format)) throw refusal(`is not a ${spec.format} file, so it is not replaced`);
  const replacement: Replacement | undefined =
    overwrite && ((written) => replacedBy(overwrite, written, layout, context));
  const isReplaced: TableTest = ({ origin }, table) =>
    origin === write.replacedId || (overwrite !== undefined && hasFilesAt(table, location));
  const batches = batchesOf(write, destination, isReplaced, context);
  try {
    if (file || isSingleFile) await writeSingleFile(batches, spec, file ?? location);
    else await writeFolder(batches, spec, location, replacement);
  } finally {
    context.engine.listings.distrust();
  }
}

/** Writers to one path take turns, whichever tables they go through. */
export const inTurnAt = (path: string, context: StatementContext, work: () => Promise<void>) =>
  context.engine.writers.take(`\0${path}`, work, context.execution);
