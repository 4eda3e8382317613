import type { Statement, StatementKind } from '../../logical/statement.js';
import type { StatementContext } from '../statement-context.js';
import { cacheTable, clearCache, refresh, showCache, uncacheTable } from './cache.js';
import { explainCache, showCacheAdvice } from './cache-reports.js';
import { insert } from './insert.js';
import { type Command, NO_OUTPUT, type Output } from './output.js';
import { explainQuery, runQuery } from './query.js';
import { copy, overwriteDirectory } from './save.js';
import { reset, set } from './settings.js';
import { addColumns, createTable, drop, dropPartition, rename, truncate } from './tables.js';
import { alterView, createView } from './views.js';

const COMMANDS: { [K in StatementKind]: Command<K> } = {
  AddColumns: addColumns,
  AlterView: alterView,
  Cache: cacheTable,
  ClearCache: clearCache,
  Copy: copy,
  CreateTable: createTable,
  CreateView: createView,
  Drop: drop,
  DropPartition: dropPartition,
  Explain: explainQuery,
  ExplainCache: explainCache,
  Insert: insert,
  OverwriteDirectory: overwriteDirectory,
  Query: runQuery,
  Refresh: refresh,
  Rename: rename,
  Reset: reset,
  Set: set,
  ShowCache: showCache,
  ShowCacheAdvice: showCacheAdvice,
  Truncate: truncate,
  Uncache: uncacheTable,
};

export async function runStatement(statement: Statement, context: StatementContext): Promise<Output> {
  return (await (COMMANDS[statement.kind] as Command<StatementKind>)(statement as never, context)) ?? NO_OUTPUT;
}
