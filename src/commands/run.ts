import type { StatementContext } from '../engine/statement-context.js';
import type { Statement, StatementKind } from '../logical/statement.js';
import { addColumns, alterColumns, dropColumns } from './alter-columns.js';
import { annotate, maintain, setLocation, setSerde } from './alter-table.js';
import { cacheTable, clearCache, refresh, uncacheTable } from './cache.js';
import { explainCache, showCache, showCacheAdvice } from './cache-reports.js';
import { changesStoredData, changesTableFiles } from './changes.js';
import { optimizeTable, vacuum } from './compaction.js';
import { createTable } from './create-table.js';
import { alterDatabase, createDatabase, dropDatabase, use } from './databases.js';
import { describeDetail, describeHistory } from './delta.js';
import { describeDatabase, describeFunction, describeQuery, describeTable } from './describe.js';
import { insert, insertEach } from './insert.js';
import { loadData } from './load-data.js';
import { type Command, NO_OUTPUT, type Output } from './output.js';
import { addPartitions, dropPartitions, renamePartition, showPartitions, truncate } from './partitions.js';
import { explainQuery, runQuery } from './query.js';
import { createFunction, dropFunction } from './routines.js';
import { mergeRows } from './row-changes/merge.js';
import { deleteRows, updateRows } from './row-changes/update-delete.js';
import { copy, overwriteDirectory } from './save.js';
import { reset, set } from './settings.js';
import {
  showCatalogs,
  showColumns,
  showCurrentDatabase,
  showDatabases,
  showFunctions,
  showProperties,
  showTables,
  showViews,
} from './show.js';
import { showCreate } from './show-create.js';
import { assertNotExternalDelta } from './table-formats.js';
import { drop, rename } from './tables.js';
import { setTimeZone } from './time-zone.js';
import { declare, dropVariable, execute, setVariables } from './variables.js';
import { alterView, createView } from './views.js';

const COMMANDS: { [K in StatementKind]: Command<K> } = {
  AddColumns: addColumns,
  AddPartitions: addPartitions,
  AlterColumns: alterColumns,
  AlterDatabase: alterDatabase,
  AlterView: alterView,
  Annotate: annotate,
  Cache: cacheTable,
  ClearCache: clearCache,
  Copy: copy,
  CreateDatabase: createDatabase,
  CreateFunction: createFunction,
  CreateTable: createTable,
  CreateView: createView,
  Declare: declare,
  Delete: deleteRows,
  DescribeDatabase: describeDatabase,
  DescribeDetail: describeDetail,
  DescribeFunction: describeFunction,
  DescribeHistory: describeHistory,
  DescribeQuery: describeQuery,
  DescribeTable: describeTable,
  Drop: drop,
  DropColumns: dropColumns,
  DropDatabase: dropDatabase,
  DropFunction: dropFunction,
  DropPartitions: dropPartitions,
  DropVariable: dropVariable,
  Execute: (statement, context) => execute(statement, context, runStatement),
  Explain: explainQuery,
  ExplainCache: explainCache,
  Insert: insert,
  Inserts: (statement, context) => insertEach(statement, context, runStatement),
  LoadData: loadData,
  Maintain: maintain,
  Merge: mergeRows,
  Optimize: optimizeTable,
  OverwriteDirectory: overwriteDirectory,
  Query: runQuery,
  Refresh: refresh,
  Rename: rename,
  RenamePartition: renamePartition,
  Reset: reset,
  Set: set,
  SetLocation: setLocation,
  SetSerde: setSerde,
  SetTimeZone: setTimeZone,
  SetVariables: setVariables,
  ShowCache: showCache,
  ShowCacheAdvice: showCacheAdvice,
  ShowCatalogs: showCatalogs,
  ShowColumns: showColumns,
  ShowCreate: showCreate,
  ShowCurrentDatabase: showCurrentDatabase,
  ShowDatabases: showDatabases,
  ShowFunctions: showFunctions,
  ShowPartitions: showPartitions,
  ShowProperties: showProperties,
  ShowTables: showTables,
  ShowViews: showViews,
  Truncate: truncate,
  Uncache: uncacheTable,
  Update: updateRows,
  Use: use,
  Vacuum: vacuum,
};

export async function runStatement(statement: Statement, context: StatementContext): Promise<Output> {
  if (changesStoredData(statement, context.loader)) {
    context.engine.restrictions.assertWritable();
    if (changesTableFiles(statement)) assertNotExternalDelta(statement.name, context);
    // Rows from a trusted listing may be old, and must not be written in place of newer ones.
    context.engine.listings.distrust();
  }
  return (await (COMMANDS[statement.kind] as Command<StatementKind>)(statement as never, context)) ?? NO_OUTPUT;
}
