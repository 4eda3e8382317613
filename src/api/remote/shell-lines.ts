// Spark's shell prints some commands in its own way, which Spark Connect leaves to the client.
import { rowsOf } from '../../columnar/values.js';
import { describedLine } from '../../commands/describe.js';
import type { Output } from '../../commands/output.js';
import type { Value } from '../../core/values.js';
import type { Statement } from '../../logical/statement.js';

function printerOf(statement: Statement | undefined): ((row: readonly Value[]) => string) | undefined {
  if (statement?.kind === 'ShowViews' || (statement?.kind === 'ShowTables' && !statement.isExtended))
    return ([, name]) => name as string;
  if (statement?.kind === 'DescribeQuery' || (statement?.kind === 'DescribeTable' && !statement.column))
    return describedLine;
  return undefined;
}

export function shellLinesOf(statement: Statement | undefined, { schema, batches }: Output): string[] | undefined {
  const print = printerOf(statement);
  return (
    print &&
    batches.flatMap((batch) =>
      rowsOf(
        batch,
        schema.map(({ type }) => type),
      ).map(print),
    )
  );
}
