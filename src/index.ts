// The public API of hearth-sql.

export type { MemoryUsage } from './api/engine.js';
export type { Parameter, ParameterValues } from './api/parameters.js';
export type { ValueOptions } from './api/results/js-values.js';
export type { Result, ResultColumn, Row } from './api/results/result.js';
export type { TextFormat } from './api/results/text-formats.js';
export { Session, type SessionOptions } from './api/session.js';
export type { QueryOptions } from './api/statement-runner.js';
export { type Position, SqlError } from './core/errors.js';
export { StorageLevel } from './core/storage-level.js';
export type { Metrics, Progress } from './runtime/execution.js';
export type { StoragePage } from './ui/server.js';
