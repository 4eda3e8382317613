// Writing rows into a table's files, and choosing files by partition.

import { mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { rootContext } from '../../analyzer/analyze.js';
import { resolveConstant } from '../../analyzer/expressions.js';
import type { Change } from '../../catalog/catalog.js';
import { type DataFile, isManaged, type TableDefinition } from '../../catalog/definitions.js';
import type { TableColumn } from '../../core/declared-types.js';
import { SqlError } from '../../core/errors.js';
import { timeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import { fitLength } from '../../functions/cast/lengths.js';
import { builderFor } from '../../logical/build.js';
import { evaluateConstant } from '../../logical/evaluate.js';
import { type Expr, type Literal, literal } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import type { PartitionSpec } from '../../logical/statement.js';
import type { Options, Term } from '../../logical/syntax.js';
import type { FileTable } from '../../logical/table.js';
import { streamBatches } from '../../runtime/stages.js';
import { isForeign } from '../../sources/file-names.js';
import { locationOf, withoutAccess } from '../../sources/file-system.js';
import { isGlob } from '../../sources/glob.js';
import { listEntries } from '../../sources/list-files.js';
import { choiceOption } from '../../sources/options.js';
import { canonicalFolders, partitionFolder } from '../../sources/partitions.js';
import { flushToDevice } from '../../sources/stores/local.js';
import { storedColumns, type WriteSpec, writeFailed, writeFiles } from '../../sources/writing/partitioned-writer.js';
import { type Replacement, writeFolder, writeSingleFile } from '../../sources/writing/publish.js';
import type { StatementContext } from '../statement-context.js';

export type Layout = Pick<FileTable, 'schema' | 'partitionColumnCount'>;

export const sessionZone = ({ settings }: StatementContext) => settings.get('spark.sql.session.timeZone');

/** Undefined if the term is not foldable. */
export function constantOf(term: Term, context: StatementContext): Expr | undefined {
  const inputs = context.analyzerInputs(({ name }) => {
    throw context.loader.notFound(name);
  });
  return resolveConstant(term, rootContext(inputs));
}

/** The partition columns to which a PARTITION clause gives a value. */
export function fixedPartitionValues(
  spec: PartitionSpec,
  { schema, partitionColumnCount }: Layout,
  context: StatementContext,
): Map<Field, Literal> {
  const names = spec.map(({ name }) => name.toLowerCase());
  if (new Set(names).size < names.length) throw new SqlError('DUPLICATE_KEY', 'PARTITION names a column twice.');
  return new Map(
    spec.flatMap(({ name, value }) => {
      const column = schema
        .slice(schema.length - partitionColumnCount)
        .find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
      if (!column) throw new SqlError('NON_PARTITION_COLUMN', `\`${name}\` is not a partition column.`);
      const expr = value && constantOf(value, context);
      if (value && !expr)
        throw new SqlError(
          'INVALID_SQL_SYNTAX.INVALID_PARTITION_VALUE',
          `The value of \`${name}\` must be a constant.`,
          value.span,
        );
      if (!expr) return [];
      const constant = evaluateConstant(builderFor(() => sessionZone(context)).cast(expr, column.type));
      return [
        [
          column,
          literal(fitLength(constant, (column as TableColumn).declared ?? column.type, true), column.type),
        ] as const,
      ];
    }),
  );
}

/** Says of the folders of a file whether it is chosen. */
export type PartitionTest = (file: Pick<DataFile, 'folders'>) => boolean;

export function inPartition(values: ReadonlyMap<Field, Literal>, context: StatementContext): PartitionTest {
  const folders = [...values].map(([column, { value }]) =>
    partitionFolder(column, value, timeZone(sessionZone(context))),
  );
  return (file) => folders.every((folder) => file.folders.includes(folder));
}

/** The partitions that an overwrite replaces: those of a test, or those for which it has rows. */
export type Overwrite = PartitionTest | 'dynamic';

/** `fixed` are the partition columns to which the statement gives a value. */
export function overwriteOf(
  fixed: ReadonlyMap<Field, Literal>,
  layout: Layout,
  options: Options,
  context: StatementContext,
): Overwrite {
  const mode =
    choiceOption(options, 'partitionOverwriteMode', ['static', 'dynamic']) ??
    context.settings.get('spark.sql.sources.partitionOverwriteMode');
  return mode === 'dynamic' && fixed.size < layout.partitionColumnCount ? 'dynamic' : inPartition(fixed, context);
}

function testOf(overwrite: Overwrite, written: readonly Pick<DataFile, 'folders'>[]): PartitionTest {
  if (overwrite !== 'dynamic') return overwrite;
  const touched = new Set(written.map(({ folders }) => folders.join('/')));
  return ({ folders }) => touched.has(folders.join('/'));
}

/** `plan` has the layout's columns. Without `overwrite` its rows are added. */
export type Write = Readonly<{ plan: Plan; layout: Layout; overwrite?: Overwrite }>;
type Destination = Pick<TableDefinition, 'format' | 'options'>;

export const specOf = (
  { format, options }: Destination,
  { schema, partitionColumnCount }: Layout,
  context: StatementContext,
): WriteSpec => ({
  format,
  schema,
  partitionColumnCount,
  options: { timezone: sessionZone(context), ...withoutAccess(options) },
});

const batchesOf = ({ plan }: Write, context: StatementContext) => streamBatches(context.plan(plan), context.execution);

/** `isSingleFile` makes a file of a path where nothing is yet. */
export async function writeExternal(
  destination: Destination,
  write: Write,
  context: StatementContext,
  isSingleFile = false,
): Promise<void> {
  const { layout, overwrite } = write;
  const location = locationOf(destination.options.path, destination.options, context.settings);
  await context.engine.restrictions.assertWritableAt(location, context.engine.catalog.folder);
  const spec = specOf(destination, layout, context);
  const entries = await listEntries(location, () => false);
  const file = entries?.find(({ names }) => names.length === 0)?.file;
  const refusal = (reason: string) => new SqlError('PATH_ALREADY_EXISTS', `${location.path} ${reason}.`);
  if (!entries && !isSingleFile && isGlob(location.path))
    throw new SqlError('INVALID_ARGUMENT', `Rows cannot be written to the pattern ${location.path}.`);
  if (entries && !file && isSingleFile) throw refusal('is a folder, not a file');
  if (file && !overwrite) throw refusal('is a single file, to which rows cannot be added. Use a folder');
  if (file && isForeign(file.path, spec.format)) throw refusal(`is not a ${spec.format} file, so it is not replaced`);
  const partitionColumns = layout.schema.slice(storedColumns(spec).length);
  const replacement: Replacement | undefined =
    overwrite &&
    ((written) => {
      const replaces = testOf(overwrite, written);
      return (old) => replaces({ folders: canonicalFolders(old, partitionColumns, timeZone(sessionZone(context))) });
    });
  try {
    if (file || isSingleFile) await writeSingleFile(batchesOf(write, context), spec, file ?? location);
    else await writeFolder(batchesOf(write, context), spec, location, replacement);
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
    const written = await writeFiles(batchesOf(write, context), specOf(table, write.layout, context), reserve);
    if (catalog.isDurable)
      for (const path of new Set(written.flatMap((file) => [file.path, dirname(file.path)]))) flushToDevice(path);
    const add = written.map(({ path, name, folders }) => ({ name, folders, byteCount: statSync(path).size }));
    commit({ add, replaces: write.overwrite && testOf(write.overwrite, add) });
  } catch (error) {
    catalog.deleteFiles(begun);
    throw writeFailed(error as Error);
  }
}
