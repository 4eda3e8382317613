// What the engine loads when it first meets a Delta Lake table.

export { historyOf, versionAt } from './history.js';
export { followLog } from './log.js';
export { deltaSchemaOf, deltaSnapshotOf, pathsReadBy } from './table.js';
