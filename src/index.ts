// The public API of hearth-sql.

export { Column, type ColumnOrName } from './api/dataframe/column.js';
export { DataFrame, type JoinType } from './api/dataframe/dataframe.js';
export { functions } from './api/dataframe/functions.js';
export type { GroupedData } from './api/dataframe/grouped-data.js';
export type { FunctionOptions } from './api/dataframe/local/javascript-function.js';
export type { DataFrameReader } from './api/dataframe/reader.js';
export { Window, type WindowSpec } from './api/dataframe/window.js';
export type { DataFrameWriter, SaveMode } from './api/dataframe/writer.js';
export type { ValueOptions } from './api/results/js-values.js';
export type { Result, ResultColumn, Row } from './api/results/result.js';
export type { TextFormat } from './api/results/text-formats.js';
export type { ConnectServer, ServeOptions } from './api/serve-options.js';
export { Session, type SessionOptions } from './api/session.js';
export { type SqlText, sql } from './api/sql-tag.js';
export { type Position, SqlError } from './core/errors.js';
export { StorageLevel } from './core/storage-level.js';
export type {
  CacheHitMessage,
  CacheMissMessage,
  CacheWorkMessage,
  StatementEndMessage,
  StatementStartMessage,
} from './engine/channels.js';
export type { MemoryUsage } from './engine/engine.js';
export type { Parameter, ParameterValues } from './engine/parameters.js';
export type { QueryOptions } from './engine/statement-runner.js';
export type { Metrics, Progress } from './runtime/scheduler/execution.js';
export type { StoragePage } from './ui/server.js';
