// Writing rows into a table's files.

import { mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Change } from '../catalog/catalog.js';
import { isManaged, type TableDefinition } from '../catalog/definitions.js';
import { assertOutsideStores } from '../catalog/store-guard.js';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { Plan } from '../logical/plan.js';
import type { TableLayout } from '../logical/table.js';
import { streamBatches } from '../runtime/run-plan.js';
import { isForeign } from '../sources/file-names.js';
import { locationOf, withoutAccess } from '../sources/file-system.js';
import { isGlob } from '../sources/glob.js';
import { listEntries } from '../sources/list-files.js';
import { isRemote } from '../sources/paths.js';
import { flushToDevice } from '../sources/stores/durability.js';
import { type WriteSpec, writeFailed, writeFiles } from '../sources/writing/partitioned-writer.js';
import { type Replacement, writeFolder, writeSingleFile } from '../sources/writing/publish.js';
import { sessionZone } from './constants.js';
import { type Overwrite, replacedBy } from './partition-choice.js';
import type { TableTest } from './snapshot-guard.js';
import { hasFilesAt, replacedTablesIn } from './snapshot-guard.js';

/** `plan` has the layout's columns. Without `overwrite` its rows are added. */
export type Write = Readonly<{
  plan: Plan;
  layout: TableLayout;
  overwrite?: Overwrite;
  /** The id of a table in whose place the new one comes. */
  replacedId?: string;
}>;
type Destination = Pick<TableDefinition, 'format' | 'options'>;

export const specOf = (
  { format, options }: Destination,
  { schema, partitionColumnCount }: TableLayout,
  context: StatementContext,
): WriteSpec => ({
  format,
  schema,
  partitionColumnCount,
  options: { timezone: sessionZone(context), ...withoutAccess(options) },
});

/** `isReplaced` picks the tables whose rows the write replaces. */
function batchesOf({ plan }: Write, isReplaced: TableTest, context: StatementContext): AsyncGenerator<Batch> {
  const planned = context.plan(plan, replacedTablesIn(plan, isReplaced));
  return streamBatches(context.acquire(planned), context.execution);
}

/** `isSingleFile` makes a file of a path where nothing is yet. */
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
  const batches = batchesOf(write, isReplaced, context);
  try {
    if (file || isSingleFile) await writeSingleFile(batches, spec, file ?? location);
    else await writeFolder(batches, spec, location, replacement);
  } finally {
    context.engine.listings.distrust();
  }
}

/** Writers to one path take turns, whichever tables they go through. */
export const inTurnAt = (path: string, context: StatementContext, work: () => Promise<void>) =>
  context.engine.inTurn(`\0${path}`, work);

/** Calls `commit` with the change to the files of a managed table, which is none for an external one. */
export async function writeRows(
  table: TableDefinition,
  write: Write,
  context: StatementContext,
  commit: (change: Pick<Change, 'add' | 'replaces'>) => void,
): Promise<void> {
  if (!isManaged(table)) {
    await inTurnAt(table.options.path, context, () => writeExternal(table, write, context));
    return commit({});
  }
  const { catalog } = context.engine;
  const begun: string[] = [];
  try {
    const reserve = (name: string) => {
      const path = catalog.reserveFile(name);
      begun.push(name);
      mkdirSync(dirname(path), { recursive: true });
      return path;
    };
    const replacedId = write.overwrite ? table.id : write.replacedId;
    const batches = batchesOf(write, ({ origin }) => origin === replacedId, context);
    const written = await writeFiles(
      batches,
      { ...specOf(table, write.layout, context), namesInstants: true },
      reserve,
    );
    if (catalog.isDurable)
      for (const path of new Set(written.flatMap((file) => [file.path, dirname(file.path)]))) flushToDevice(path);
    const add = written.map(({ path, name, folders }) => ({ name, folders, byteCount: statSync(path).size }));
    commit({ add, replaces: write.overwrite && replacedBy(write.overwrite, add, write.layout, context) });
  } catch (error) {
    catalog.deleteFiles(begun);
    throw writeFailed(error as Error);
  }
}
