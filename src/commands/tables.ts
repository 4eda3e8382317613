// Finding the table that a statement names, and dropping and renaming tables and views.

import { alreadyExists, findObject } from '../catalog/catalog.js';
import { isManaged, type TableDefinition } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import type { Field } from '../core/types.js';
import { assertNotSpark } from '../engine/providers/spark.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { ObjectName } from '../logical/statement.js';
import { isPathName } from '../sources/formats.js';
import { assertDistinctNames, storedName, temporaryName } from './object-names.js';
import type { Command } from './output.js';
import { putTemporary, removeTemporary } from './temporary.js';
import { requireView } from './views.js';

/** Runs `work` when no other statement is writing to the name, with the catalog as it then is. */
export const inTurn = <T>(
  name: ObjectName,
  context: StatementContext,
  work: (current: StatementContext) => Promise<T>,
) =>
  context.engine.writers.take(
    context.loader.qualify(name.parts).join('.'),
    () => work(context.refreshed()),
    context.execution,
  );

export function requireTable(name: ObjectName, context: StatementContext): TableDefinition {
  const object = context.require(name);
  if (object.kind !== 'table')
    throw new SqlError('EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE', `\`${object.name}\` is a view, not a table.`, name.span);
  assertNotSpark(object);
  return object;
}

export function partitionsLast<F extends Field>(columns: readonly F[], partitionedBy: readonly string[]): F[] {
  assertDistinctNames(columns.map(({ name }) => name));
  assertDistinctNames(partitionedBy);
  const partition = partitionedBy.map((name) => {
    const column = findNamed(columns, name);
    if (!column)
      throw new SqlError(
        'COLUMN_NOT_DEFINED_IN_TABLE',
        `The partition column \`${name}\` is not a column of the table.`,
      );
    return column;
  });
  if (partition.length === columns.length)
    throw new SqlError('ALL_PARTITION_COLUMNS_NOT_ALLOWED', 'A table needs a column that is not a partition column.');
  return [...columns.filter((column) => !partition.includes(column)), ...partition];
}

export const drop: Command<'Drop'> = ({ name, objectKind, ifExists }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader } = context;
    const object = ifExists ? loader.find(name.parts) : context.require(name);
    if (!object) return;
    if (loader.isTemporary(object)) removeTemporary(object, context);
    else if (object.kind === objectKind) await context.commit({ drop: object.id });
    else
      throw new SqlError(
        'WRONG_COMMAND_FOR_OBJECT_TYPE',
        `\`${object.name}\` is a ${object.kind}. Use DROP ${object.kind.toUpperCase()}.`,
        name.span,
      );
    await engine.cache.revalidate(object.id, context.settings);
  });

export const rename: Command<'Rename'> = ({ name, objectKind, newName }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader } = context;
    const object = objectKind === 'view' ? requireView(name, context) : context.require(name);
    if (object.kind === 'temporaryView' || (object.kind === 'table' && loader.isTemporary(object))) {
      await putTemporary(
        { ...object, name: temporaryName(object.database ? { parts: newName.parts.slice(-1) } : newName) },
        false,
        context,
      );
      removeTemporary(object, context);
    } else {
      const place = storedName(
        newName.parts.length > 1 ? newName : { parts: [object.database, ...newName.parts] },
        context,
      );
      if (findObject(loader.snapshot, place.database, place.name)) throw alreadyExists(place);
      await context.commit({ put: { ...object, ...place } });
    }
    const own = engine.cache.byOrigin(object.id);
    if (own) engine.cache.rename(own, newName.parts.at(-1)!);
    await engine.cache.revalidate(object.id, context.settings);
  });

/** `action` names the statement that needs one. */
export function requireManagedTable(name: ObjectName, action: string, context: StatementContext): TableDefinition {
  const refusal = () =>
    new SqlError(
      'UNSUPPORTED_FEATURE.TABLE_OPERATION',
      `${action} needs a table that the store keeps, and this one is in files outside it. Copy it in with CREATE TABLE ... AS SELECT, or replace its rows with INSERT OVERWRITE.`,
      name.span,
    );
  const object = context.loader.find(name.parts);
  const isPath = !object && isPathName(name.parts);
  if (isPath || (object?.kind === 'table' && !isManaged(object))) throw refusal();
  return requireStoredTable(name, context);
}

export function requireStoredTable(name: ObjectName, context: StatementContext): TableDefinition {
  const table = requireTable(name, context);
  if (context.loader.isTemporary(table))
    throw new SqlError(
      'EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE',
      `\`${table.name}\` is a temporary view, not a table.`,
      name.span,
    );
  return table;
}
