// Changing the columns, notes and location of a table.
import { isManaged } from '../catalog/definitions.js';
import { declaredSql, type TableColumn } from '../core/declared-types.js';
import { SqlError, unsupported } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { named } from '../logical/expression.js';
import { outputOf, project } from '../logical/plan.js';
import type { ColumnChange } from '../logical/statement.js';
import { resolvePath } from '../sources/file-system.js';
import { writerFor } from '../sources/writing/partitioned-writer.js';
import { columnNamed, defaultOf, shapeOf } from './columns.js';
import { withNotes } from './databases.js';
import type { Command } from './output.js';
import { specOf, writeRows } from './table-writes.js';
import { inTurn, partitionsLast, requireStoredTable } from './tables.js';
import { requireView } from './views.js';

/** Old files read a new column as NULL, so one with a default has them written anew. */
export const addColumns: Command<'AddColumns'> = ({ name, columns: added }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine } = context;
    const table = requireStoredTable(name, context);
    const { columns: old, partitionedBy } = await shapeOf(table, context);
    const put = { ...table, columns: partitionsLast([...old, ...added], partitionedBy) };
    const layout = { schema: put.columns, partitionColumnCount: partitionedBy.length };
    if (isManaged(table)) await writerFor(specOf(table, layout, context));
    if (added.every((column) => column.default === undefined)) engine.commit({ put });
    else if (!isManaged(table)) throw unsupported('Adding a column with a default to an external table', name.span);
    else {
      const rows = await context.analyzeObject(table);
      const items = put.columns.map((column) =>
        named(outputOf(rows)[old.indexOf(column)] ?? defaultOf(column, context), column.name),
      );
      await writeRows(put, { plan: project(rows, items), layout, overwrite: () => true }, context, (change) =>
        engine.commit({ put, ...change }),
      );
    }
    await engine.cache.revalidate(table.id, context.settings);
  });

function changed(column: TableColumn, { name, newName = name, newType, ...notes }: ColumnChange): TableColumn {
  const isRetyped = newType && declaredSql(newType) !== declaredSql(column.declared ?? column.type);
  if (isRetyped || !sameName(newName, name))
    throw new SqlError(
      'NOT_SUPPORTED_CHANGE_COLUMN',
      `The name and type of \`${name}\` are fixed by the table's files. Use CREATE TABLE ... AS.`,
    );
  return { ...column, ...notes };
}

export const alterColumns: Command<'AlterColumns'> = ({ name, changes }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireStoredTable(name, context);
    const columns = [...(await shapeOf(table, context)).columns];
    for (const change of changes) {
      const position = columns.indexOf(columnNamed(columns, change.name));
      columns[position] = changed(columns[position], change);
      defaultOf(columns[position], context);
    }
    context.engine.commit({ put: { ...table, columns } });
  });

export const annotate: Command<'Annotate'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const { name, objectKind } = statement;
    const object = objectKind === 'view' ? requireView(name, context) : requireStoredTable(name, context);
    if (object.kind === 'temporaryView' || context.loader.isTemporary(object))
      throw new SqlError('EXPECT_PERMANENT_VIEW_NOT_TEMP', 'A temporary view has no properties.', name.span);
    context.engine.commit({ put: withNotes(object, statement) });
  });

export const setLocation: Command<'SetLocation'> = ({ name, path }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireStoredTable(name, context);
    if (isManaged(table)) throw unsupported('SET LOCATION on a managed table', name.span);
    const put = { ...table, options: { ...table.options, path: resolvePath(path) } };
    await context.loader.snapshotOf(put);
    context.engine.commit({ put });
    await context.engine.cache.revalidate(table.id, context.settings);
  });

/** Statistics and partitions come from the files on each query, so only the names are checked. */
export const maintain: Command<'Maintain'> = async ({ name, columns = [] }, context) => {
  context.engine.listings.distrust();
  const shape = name && (await shapeOf(context.require(name), context));
  for (const column of columns) columnNamed(shape?.columns ?? [], column);
};
