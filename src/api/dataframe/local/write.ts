// A DataFrame's writes, as the statements that SQL has for them.

import { partitionModeOf } from '../../../commands/partition-choice.js';
import { runStatement } from '../../../commands/run.js';
import { saveToPath } from '../../../commands/save.js';
import type { StatementContext } from '../../../engine/statement-context.js';
import type { FrameQuery } from '../../../logical/frame-syntax.js';
import { isOrderedByKeys } from '../../../logical/frame-syntax.js';
import { outputOf } from '../../../logical/plan.js';
import { assertKnownOptions, assertNoFileOptions } from '../../../sources/known-options.js';
import type { WriteRequest } from '../backend.js';

export async function writeFrame(
  query: FrameQuery,
  { target, ...request }: WriteRequest,
  context: StatementContext,
): Promise<void> {
  const likespark = String(context.settings.get('hearth.files.likeSpark'));
  if (target.kind === 'insertInto') assertNoFileOptions(request.options, "insertInto, which uses the table's own");
  else assertKnownOptions(request.format, { likespark, ...request.options }, ['path']);
  // Rows from a trusted listing may be old, and must not be written in place of newer ones.
  context.engine.listings.distrust();
  if (target.kind === 'path')
    return saveToPath(await context.analyze(query), { ...request, path: target.path }, context);
  const { mode, format, options, partitionBy } = request;
  const { loader } = context;
  if (target.kind === 'insertInto') {
    await runStatement(
      {
        kind: 'Insert',
        name: { parts: target.name },
        overwrite: mode === 'overwrite',
        partition: [],
        query,
        byName: isOrderedByKeys(query),
      },
      context,
    );
    return;
  }
  // The name is qualified, so that it cannot mean a temporary view.
  const name = { parts: loader.qualify(target.name) };
  const old = loader.find(name.parts);
  // Unlike Spark's own formats, Delta Lake then keeps the table, and the partitions that get no rows.
  const keepsPartitions =
    old?.kind === 'table' && old.format === 'delta' && partitionModeOf(options, context) === 'dynamic';
  if (old && (mode === 'append' || (mode === 'overwrite' && keepsPartitions))) {
    const columns = outputOf(await context.analyze(query)).map((column) => column.name);
    const overwrite = mode === 'overwrite';
    await runStatement(
      { kind: 'Insert', name, overwrite, partitionMode: 'dynamic', partition: [], columns, query },
      context,
    );
    return;
  }
  const existence = { replace: mode === 'overwrite', ifNotExists: mode === 'ignore' };
  const partitionedBy = partitionBy.map((column) => ({ name: column }));
  await runStatement(
    { kind: 'CreateTable', name, temporary: false, ...existence, format, options, partitionedBy, query },
    context,
  );
}
