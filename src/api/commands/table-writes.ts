// Writing rows into a table's files, and choosing files by partition.
import { renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { rootContext } from '../../analyzer/analyze.js';
import { resolveConstant } from '../../analyzer/expressions.js';
import { type DataFile, isManaged, type TableDefinition } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import { timeZone } from '../../core/time-zone.js';
import type { Field } from '../../core/types.js';
import { builderFor } from '../../logical/build.js';
import { evaluateConstant } from '../../logical/evaluate.js';
import { type Literal, literal } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import type { PartitionSpec } from '../../logical/statement.js';
import type { FileTable } from '../../logical/table.js';
import { streamBatches } from '../../runtime/stages.js';
import { flushToDevice, writeFiles } from '../../sources/partitioned-writer.js';
import { partitionFolder } from '../../sources/partitions.js';
import type { StatementContext } from '../statement-context.js';

export type Layout = Pick<FileTable, 'schema' | 'partitionColumnCount'>;

export const sessionZone = ({ settings }: StatementContext) => settings.get('spark.sql.session.timeZone');

/** The partition columns to which a PARTITION clause gives a value. */
export function fixedPartitionValues(
  spec: PartitionSpec,
  { schema, partitionColumnCount }: Layout,
  context: StatementContext,
): Map<Field, Literal> {
  const analysis = rootContext(
    context.analyzerInputs(({ name }) => {
      throw context.loader.notFound(name);
    }),
  );
  return new Map(
    spec.flatMap(({ name, value }) => {
      const column = schema
        .slice(schema.length - partitionColumnCount)
        .find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
      if (!column) throw new SqlError('NON_PARTITION_COLUMN', `\`${name}\` is not a partition column.`);
      const expr = value && resolveConstant(value, analysis);
      if (value && !expr)
        throw new SqlError(
          'INVALID_SQL_SYNTAX.INVALID_PARTITION_VALUE',
          `The value of \`${name}\` must be a constant.`,
          value.span,
        );
      return expr
        ? [
            [
              column,
              literal(evaluateConstant(builderFor(() => sessionZone(context)).cast(expr, column.type)), column.type),
            ] as const,
          ]
        : [];
    }),
  );
}

export function inPartition(
  values: ReadonlyMap<Field, Literal>,
  context: StatementContext,
): (file: DataFile) => boolean {
  const folders = [...values].map(([column, { value }]) =>
    partitionFolder(column, value, timeZone(sessionZone(context))),
  );
  return (file) => folders.every((folder) => file.folders.includes(folder));
}

/** Writes the rows of `plan`, which has the layout's columns, and calls `commit` with the files of a managed table. */
export async function writeRows(
  table: TableDefinition,
  layout: Layout,
  plan: Plan,
  context: StatementContext,
  commit: (files: DataFile[]) => void,
): Promise<void> {
  const { catalog, listings } = context.engine;
  const begun: string[] = [];
  // Readers skip a name that starts with a dot, so they never see half a file.
  const reserve = (folders: readonly string[], name: string) =>
    isManaged(table) ? catalog.reserveFile(name) : join(table.options.path, ...folders, `.${name}`);
  try {
    const written = await writeFiles(streamBatches(context.plan(plan), context.execution), {
      schema: layout.schema,
      partitionColumnCount: layout.partitionColumnCount,
      format: table.format,
      options: { timezone: sessionZone(context), ...table.options },
      isDurable: catalog.isDurable || !isManaged(table),
      pathFor: (folders, name) => begun[begun.push(reserve(folders, name)) - 1],
    });
    for (const { path } of isManaged(table) ? [] : written) {
      renameSync(path, join(dirname(path), basename(path).slice(1)));
      flushToDevice(dirname(path));
    }
    listings.distrust();
    commit(
      isManaged(table)
        ? written.map(({ path, folders }) => ({ name: basename(path), folders, byteCount: statSync(path).size }))
        : [],
    );
  } catch (error) {
    if (isManaged(table)) catalog.deleteFiles(begun.map((path) => basename(path)));
    else for (const path of begun) rmSync(path, { force: true });
    throw error;
  }
}
