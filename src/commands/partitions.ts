// Statements on the partitions of a table. A partition exists if it has files, or if its table lists it.
import { isManaged, type TableDefinition } from '../catalog/definitions.js';
import { SqlError, unsupported } from '../core/errors.js';
import type { TimeZone } from '../core/time-zone.js';
import { timeZone } from '../core/time-zone.js';
import type { Value } from '../core/values.js';
import { isExternalDelta } from '../engine/providers/delta.js';
import type { StatementContext } from '../engine/statement-context.js';
import { call } from '../logical/build.js';
import { named } from '../logical/expression.js';
import { filter, outputOf, project } from '../logical/plan.js';
import type { ObjectName, PartitionSpec } from '../logical/statement.js';
import { partitionColumnsOf, type TableSnapshot } from '../logical/table.js';
import { withResolvedPaths } from '../sources/file-system.js';
import { partitionFolder, partitionValuesOf } from '../sources/partitions.js';
import { joinPath } from '../sources/paths.js';
import type { ContentsEditor } from '../tables/editor.js';
import { foldersOf } from '../tables/stored-columns.js';
import { sessionZone } from './constants.js';
import { type Command, outputOfTexts } from './output.js';
import { fixedPartitionValues, inPartition, type PartitionTest, partitionKeyOf } from './partition-choice.js';
import { writeRows } from './table-writes.js';
import { inTurn, requireStoredTable } from './tables.js';

type Partition = Readonly<{ path: string; folders: readonly string[] }>;
type Target = Readonly<{
  table: TableDefinition;
  layout: TableSnapshot;
  existing: readonly Partition[];
  context: StatementContext;
}>;

/** The folders of a partition, joined by slashes. Without a zone, the text is the same in every session. */
const pathOf = (values: readonly Value[], layout: TableSnapshot, zone?: TimeZone) =>
  partitionColumnsOf(layout)
    .map((column, i) => partitionFolder(column, values[i], zone))
    .join('/');

export function partitionsOf(table: TableDefinition, layout: TableSnapshot, context: StatementContext): Partition[] {
  if (layout.partitionColumnCount === 0) return [];
  const paths = layout.splits.map(({ partitionValues }) => pathOf(partitionValues, layout));
  const columns = partitionColumnsOf(layout);
  const listed = (table.partitions ?? []).map((path) => partitionKeyOf({ folders: path.split('/') }, columns, context));
  return [...new Set([...paths, ...listed])].sort().map((path) => ({ path, folders: path.split('/') }));
}

async function targetOf(name: ObjectName, context: StatementContext): Promise<Target> {
  const table = requireStoredTable(name, context);
  const layout = await context.loader.snapshotOf(table);
  return { table, layout, existing: partitionsOf(table, layout, context), context };
}

const changing = (name: ObjectName, outer: StatementContext, work: (target: Target) => unknown) =>
  inTurn(name, outer, async (context) => void (await work(await targetOf(name, context))));

function valuesOf(spec: PartitionSpec, { layout, context }: Target) {
  const open = spec.find(({ value }) => !value);
  if (open)
    throw new SqlError(
      'INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE',
      `The partition column \`${open.name}\` needs a value.`,
    );
  return fixedPartitionValues(spec, layout, context);
}

const testOf = (spec: PartitionSpec, target: Target): PartitionTest =>
  inPartition(valuesOf(spec, target), target.context);

function fullPathOf(spec: PartitionSpec, target: Target): string {
  const values = valuesOf(spec, target);
  const columns = partitionColumnsOf(target.layout);
  if (values.size < columns.length)
    throw new SqlError(
      '_LEGACY_ERROR_TEMP_1232',
      `Give a value for each of ${columns.map(({ name }) => name).join(', ')}.`,
    );
  return pathOf(
    columns.map((column) => values.get(column)!.value),
    target.layout,
  );
}

const notFound = ({ name }: TableDefinition) =>
  new SqlError('PARTITIONS_NOT_FOUND', `\`${name}\` has no such partition.`);

const alreadyHas = ({ name }: TableDefinition, path: string) =>
  new SqlError('PARTITIONS_ALREADY_EXIST', `\`${name}\` already has the partition ${path}.`);

function assertManaged({ table }: Target): void {
  if (!isManaged(table)) throw unsupported('Deleting or moving the files of an external table');
}

const listedExcept = ({ table }: Target, test: PartitionTest) =>
  (table.partitions ?? []).filter((path) => !test({ folders: path.split('/') }));

/** Removes the rows of the partitions that pass the test, and leaves the table listing `partitions`. */
function commitEmptied({ table, context }: Target, test: PartitionTest, partitions: readonly string[]): Promise<void> {
  const put = { ...table, partitions };
  const edit = (editor: ContentsEditor) => {
    const deletedRows = editor.dropPartitions((partition) => test({ folders: foldersOf(partition, table) }));
    Object.assign(context.execution.metrics, { insertedRows: 0, updatedRows: 0, deletedRows });
  };
  return context.commit({ put, rows: { table: put, edit } });
}

function withLocation(table: TableDefinition, partition: string, given: string, context: StatementContext) {
  if (isManaged(table)) throw unsupported('A LOCATION for a partition of a managed table');
  const { path } = withResolvedPaths({ path: given }, context.settings);
  if (path === joinPath(table.options.path, [partition])) return table;
  if (!table.partitionedBy) throw unsupported('A LOCATION for a partition of a table without PARTITIONED BY');
  return { ...table, partitionLocations: { ...table.partitionLocations, [partition]: path } };
}

/** No file is deleted, so this works only for partitions that have none under the table's own location. */
async function dropExternal(target: Target, isDropped: PartitionTest): Promise<void> {
  const { table, context } = target;
  const kept = Object.entries(table.partitionLocations ?? {}).filter(
    ([path]) => !isDropped({ folders: path.split('/') }),
  );
  const partitionLocations = table.partitionLocations && Object.fromEntries(kept);
  const put = { ...table, partitions: listedExcept(target, isDropped), partitionLocations };
  if (partitionsOf(put, await context.loader.snapshotOf(put), context).some(isDropped)) assertManaged(target);
  await context.commit({ put });
}

export const addPartitions: Command<'AddPartitions'> = ({ name, partitions, ifNotExists }, outer) =>
  changing(name, outer, async (target) => {
    const { context, existing } = target;
    let { table } = target;
    for (const { spec, location } of partitions) {
      const path = fullPathOf(spec, target);
      const isListed = table.partitions?.includes(path) === true;
      // Spark sees the folders of an external table only once they are added, so its scripts add those that we found.
      const exists = isListed || (isManaged(table) && existing.some((partition) => partition.path === path));
      if (exists && !ifNotExists) throw alreadyHas(table, path);
      if (isListed) continue;
      table = { ...table, partitions: [...(table.partitions ?? []), path] };
      if (location !== undefined) table = withLocation(table, path, location, context);
    }
    if (table.partitionLocations) await context.loader.snapshotOf(table);
    await context.commit({ put: table });
  });

export const dropPartitions: Command<'DropPartitions'> = ({ name, partitions, ifExists }, outer) =>
  changing(name, outer, (target) => {
    const { table, existing } = target;
    const tests = partitions.map((spec) => testOf(spec, target));
    if (!ifExists && !tests.every((test) => existing.some(test))) throw notFound(table);
    const isDropped: PartitionTest = (place) => tests.some((test) => test(place));
    if (!isManaged(table)) return dropExternal(target, isDropped);
    return commitEmptied(target, isDropped, listedExcept(target, isDropped));
  });

/** The partitions that it empties are still listed, as in Spark. */
export const truncate: Command<'Truncate'> = ({ name, partition }, outer) =>
  changing(name, outer, (target) => {
    assertManaged(target);
    const listed = target.existing.map(({ path }) => path);
    return commitEmptied(target, testOf(partition, target), listed);
  });

/** Writes the rows anew, since a numbered row never changes. */
export const renamePartition: Command<'RenamePartition'> = ({ name, from, to }, outer) =>
  changing(name, outer, async (target) => {
    const { table, layout, existing, context } = target;
    assertManaged(target);
    const oldPath = fullPathOf(from, target);
    const newPath = fullPathOf(to, target);
    if (!existing.some(({ path }) => path === oldPath)) throw notFound(table);
    if (existing.some(({ path }) => path === newPath)) throw alreadyHas(table, newPath);
    const oldValues = valuesOf(from, target);
    const newValues = valuesOf(to, target);
    const overwrite = testOf(from, target);
    const rows = await context.analyzeObject(table);
    const columns = outputOf(rows);
    const conditions = [...oldValues].map(([column, value]) =>
      call('<=>', columns[layout.schema.indexOf(column)], value),
    );
    const plan = project(
      filter(rows, conditions),
      layout.schema.map((column, i) => named(newValues.get(column) ?? columns[i], column.name)),
    );
    const put = { ...table, partitions: [...listedExcept(target, overwrite), newPath] };
    // The rows only move, so they may keep any NULLs that they have from before NOT NULL was enforced.
    await writeRows({ ...table, columns: layout.schema }, { rows: plan, layout, overwrite }, context, { put });
  });

export async function matchingPartitions(
  name: ObjectName,
  spec: PartitionSpec,
  context: StatementContext,
): Promise<string[]> {
  const target = await targetOf(name, context);
  if (isExternalDelta(target.table))
    throw unsupported('Listing the partitions of a Delta Lake table, other than by SELECT DISTINCT,');
  if (target.layout.partitionColumnCount === 0)
    throw new SqlError(
      'INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY',
      `\`${target.table.name}\` is not partitioned.`,
    );
  const zone = timeZone(sessionZone(context));
  const columns = partitionColumnsOf(target.layout);
  return target.existing
    .filter(testOf(spec, target))
    .map((partition) => pathOf(partitionValuesOf(partition, columns, zone), target.layout, zone));
}

export const showPartitions: Command<'ShowPartitions'> = async ({ name, partition }, context) =>
  outputOfTexts(
    ['partition'],
    (await matchingPartitions(name, partition, context)).map((path) => [path]),
  );
