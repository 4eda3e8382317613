// Choosing the files of a table by partition.

import type { TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { findNamed, repeatedName } from '../core/names.js';
import { timeZone } from '../core/time-zone.js';
import type { Field } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { fitLength } from '../functions/cast/lengths.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { type Literal, literal } from '../logical/expression.js';
import type { PartitionSpec } from '../logical/statement.js';
import type { Options } from '../logical/syntax.js';
import type { TableLayout } from '../logical/table.js';
import { partitionColumnsOf } from '../logical/table.js';
import { choiceOption } from '../sources/options.js';
import type { PartitionPlace } from '../sources/partitions.js';
import { canonicalFolders, partitionFolder } from '../sources/partitions.js';
import { castIn, constantIn, sessionZone } from './constants.js';

/** The partition columns to which a PARTITION clause gives a value. */
export function fixedPartitionValues(
  spec: PartitionSpec,
  layout: TableLayout,
  context: StatementContext,
): Map<Field, Literal> {
  if (repeatedName(spec.map(({ name }) => name)) !== undefined)
    throw new SqlError('DUPLICATE_KEY', 'PARTITION names a column twice.');
  return new Map(
    spec.flatMap(({ name, value }) => {
      const column = findNamed(partitionColumnsOf(layout), name);
      if (!column) throw new SqlError('NON_PARTITION_COLUMN', `\`${name}\` is not a partition column.`);
      const expr = value && constantIn(value, context);
      if (value && !expr)
        throw new SqlError(
          'INVALID_SQL_SYNTAX.INVALID_PARTITION_VALUE',
          `The value of \`${name}\` must be a constant.`,
          value.span,
        );
      if (!expr) return [];
      const constant = evaluateConstant(castIn(expr, column.type, context));
      return [
        [
          column,
          literal(fitLength(constant, (column as TableColumn).declared ?? column.type, true), column.type),
        ] as const,
      ];
    }),
  );
}

/** Tells from a partition's folders whether the partition is chosen. */
export type PartitionTest = (place: PartitionPlace) => boolean;

/** Gives the same key for two spellings of one partition. */
export const partitionKeyOf = (place: PartitionPlace, columns: readonly Field[], context: StatementContext) =>
  canonicalFolders(place, columns, timeZone(sessionZone(context))).join('/');

export function inPartition(values: ReadonlyMap<Field, Literal>, context: StatementContext): PartitionTest {
  const columns = [...values.keys()];
  const key = [...values].map(([column, { value }]) => partitionFolder(column, value)).join('/');
  return (place) => partitionKeyOf(place, columns, context) === key;
}

/** The partitions that an overwrite replaces: those of a test, or those for which it has rows. */
export type Overwrite = PartitionTest | 'dynamic';

export const partitionModeOf = (options: Options, { settings }: StatementContext) =>
  choiceOption(options, 'partitionOverwriteMode', ['static', 'dynamic']) ??
  settings.get('spark.sql.sources.partitionOverwriteMode');

/** `fixed` are the partition columns to which the statement gives a value. */
export function overwriteOf(
  fixed: ReadonlyMap<Field, Literal>,
  layout: TableLayout,
  options: Options,
  context: StatementContext,
): Overwrite {
  const mode = partitionModeOf(options, context);
  return mode === 'dynamic' && fixed.size < layout.partitionColumnCount ? 'dynamic' : inPartition(fixed, context);
}

export function replacedBy(
  overwrite: Overwrite,
  written: readonly PartitionPlace[],
  layout: TableLayout,
  context: StatementContext,
): PartitionTest {
  if (overwrite !== 'dynamic') return overwrite;
  const keyOf = (place: PartitionPlace) => partitionKeyOf(place, partitionColumnsOf(layout), context);
  const touched = new Set(written.map(keyOf));
  return (place) => touched.has(keyOf(place));
}
