// Changing the notes and location of a table.
import { isManaged } from '../catalog/definitions.js';
import { SqlError, unsupported } from '../core/errors.js';
import { resolvePath } from '../sources/file-system.js';
import { columnNamed, shapeOf } from './columns.js';
import { withNotes } from './databases.js';
import type { Command } from './output.js';
import { assertUsableFormat, storageNamed } from './table-formats.js';
import { inTurn, requireStoredTable } from './tables.js';
import { requireView } from './views.js';

export const annotate: Command<'Annotate'> = (statement, outer) =>
  inTurn(statement.name, outer, async (context) => {
    const { name, objectKind } = statement;
    const object = objectKind === 'view' ? requireView(name, context) : requireStoredTable(name, context);
    if (object.kind === 'temporaryView' || context.loader.isTemporary(object))
      throw new SqlError('EXPECT_PERMANENT_VIEW_NOT_TEMP', 'A temporary view has no properties.', name.span);
    await context.commit({ put: withNotes(object, statement) });
  });

export const setLocation: Command<'SetLocation'> = ({ name, path }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireStoredTable(name, context);
    if (isManaged(table)) throw unsupported('SET LOCATION on a managed table', name.span);
    const put = { ...table, options: { ...table.options, path: resolvePath(path, context.settings) } };
    await context.loader.snapshotOf(put);
    await context.commit({ put });
    await context.engine.cache.revalidate(table.id, context.settings);
  });

export const setSerde: Command<'SetSerde'> = ({ name, options }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireStoredTable(name, context);
    if (table.format !== 'hive') throw unsupported('SET SERDE or SERDEPROPERTIES on a table that is not Hive text');
    const { path: _, ...given } = options;
    const put = { ...table, ...storageNamed('hive', { ...table.options, ...given }) };
    context.engine.catalog.assertStorable(put);
    await assertUsableFormat(put);
    await context.commit({ put });
    await context.engine.cache.revalidate(table.id, context.settings);
  });

/** Statistics and partitions come from the files on each query, so only the names are checked. */
export const maintain: Command<'Maintain'> = async ({ name, columns = [] }, context) => {
  context.engine.listings.distrust();
  const shape = name && (await shapeOf(context.require(name), context));
  for (const column of columns) columnNamed(shape?.columns ?? [], column);
};
