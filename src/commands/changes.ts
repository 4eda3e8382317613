// Which statements a read-only session refuses. A kind that is not named here is one of them.

import type { NameLoader } from '../engine/name-loader.js';
import type { Statement, StatementKind } from '../logical/statement.js';

/** They change at most the session and the cache. `Execute` is judged by the statement that it runs. */
const HARMLESS: readonly StatementKind[] = [
  'Cache',
  'ClearCache',
  'Declare',
  'DropVariable',
  'Execute',
  'Maintain',
  'Query',
  'Refresh',
  'Reset',
  'Set',
  'SetTimeZone',
  'SetVariables',
  'Uncache',
  'Use',
];

/** Were the table a Delta Lake table, each of these would be a commit to its log. */
const TABLE_CHANGES = [
  'AddColumns',
  'AddPartitions',
  'AlterColumns',
  'Annotate',
  'Delete',
  'DropColumns',
  'DropPartitions',
  'Insert',
  'LoadData',
  'Merge',
  'Optimize',
  'RenamePartition',
  'Truncate',
  'Update',
  'Vacuum',
] as const;

export const changesTableFiles = (
  statement: Statement,
): statement is Extract<Statement, { kind: (typeof TABLE_CHANGES)[number] }> =>
  TABLE_CHANGES.some((kind) => kind === statement.kind);

export function changesStoredData(statement: Statement, loader: NameLoader): boolean {
  if ('temporary' in statement) return !statement.temporary;
  if (statement.kind === 'Drop' || statement.kind === 'Rename' || statement.kind === 'AlterView') {
    const object = loader.find(statement.name.parts);
    return object !== undefined && !loader.isTemporary(object);
  }
  return !HARMLESS.includes(statement.kind) && !/^(Show|Describe|Explain)/.test(statement.kind);
}
