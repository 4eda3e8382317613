// What a statement gives.
import { batchOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import { withoutSecrets } from '../core/secrets.js';
import { type Field, field, STRING } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { StatementKind, StatementOf } from '../logical/statement.js';

export type Output = Readonly<{
  schema: readonly Field[];
  batches: readonly Batch[];
  /** What Spark's shell prints, where that is not simply the rows. */
  shellLines?: readonly string[];
}>;

/** A command that gives nothing has no columns and no rows. */
export type Command<K extends StatementKind> = (
  statement: StatementOf<K>,
  context: StatementContext,
) => Promise<Output | undefined> | Promise<void>;

export const NO_OUTPUT: Output = { schema: [], batches: [] };

const masked = (value: Value) => (typeof value === 'string' ? withoutSecrets(value) : value);

/** For what a statement says of plans, settings and definitions. All such text passes here, and loses its secrets. */
export const outputOfRows = (schema: readonly Field[], rows: readonly (readonly Value[])[]): Output => ({
  schema,
  batches: [
    batchOf(
      rows.map((row) => row.map(masked)),
      schema.map(({ type }) => type),
    ),
  ],
});

export const outputOfTexts = (names: readonly string[], rows: readonly (readonly (string | null)[])[]): Output =>
  outputOfRows(
    names.map((name) => field(name, STRING)),
    rows,
  );
