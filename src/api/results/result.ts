// The rows of a finished statement. They are copies, so a result stays valid after its session has closed.

import type { Table } from 'apache-arrow';
import { toArrowTable } from '../../columnar/arrow.js';
import { rowsOf } from '../../columnar/values.js';
import type { Output } from '../../commands/output.js';
import { SqlError } from '../../core/errors.js';
import { once } from '../../core/once.js';
import type { Settings } from '../../core/settings.js';
import { type TimeZone, timeZone, UTC } from '../../core/time-zone.js';
import { holdsInstants, typeName } from '../../core/types.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';
import { checkOptions, VALUE_OPTIONS } from '../option-checks.js';
import { retyped } from './arrow-options.js';
import { assertFitsHeap } from './heap-size.js';
import { jsRowsOf, objectMakerFor } from './js-rows.js';
import type { ValueOptions } from './js-values.js';
import { formatRows, TEXT_FORMATS, type TextFormat } from './text-formats.js';

/** Formatting holds each value three times: as a value, as its text, and within its line. */
const FORMATTING_COPIES = 3;

export type Row = Record<string, unknown>;
/** `type` is Spark's `catalogString`, such as `decimal(10,2)`. */
export type ResultColumn = Readonly<{ name: string; type: string; nullable: boolean }>;

/** An object could hold only one of two such columns. */
export function refuseRepeatedNames(columns: readonly Readonly<{ name: string }>[]): void {
  const lastPositions = new Map(columns.map(({ name }, i) => [name, i]));
  const repeated = columns.find(({ name }, i) => lastPositions.get(name) !== i);
  if (repeated)
    throw new SqlError(
      'COLUMN_ALREADY_EXISTS',
      `More than one column is called \`${repeated.name}\`. Rename one, or use arrays().`,
    );
}

/** Opens a result to the parts of the API that print it in their own way. */
export let contentsOf: (result: Result<unknown>) => Output & Readonly<{ zone(): TimeZone }>;

export class Result<R = Row> {
  static {
    contentsOf = (result) => ({ ...result.#output, zone: () => result.#zone() });
  }

  readonly columns: readonly ResultColumn[];
  readonly rowCount: number;
  readonly #output: Output;
  readonly #settings: Settings;

  constructor(
    output: Output,
    readonly metrics: Readonly<Metrics>,
    settings: Settings,
  ) {
    this.#output = output;
    this.#settings = settings;
    this.columns = output.schema.map(({ name, type, nullable }) => ({ name, type: typeName(type), nullable }));
    this.rowCount = output.batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  }

  /** One object per row. */
  rows(options?: ValueOptions): R[] {
    checkOptions('rows', options, VALUE_OPTIONS);
    refuseRepeatedNames(this.columns);
    return this.#converted(options, objectMakerFor(this.#output.schema)) as R[];
  }

  /** One array per row. */
  arrays(options?: ValueOptions): unknown[][] {
    checkOptions('arrays', options, VALUE_OPTIONS);
    return this.#converted(options, (values) => values);
  }

  /** Columns have the Arrow types that Spark gives them, except where an option that is given asks for numbers or text. */
  toArrow(options?: ValueOptions): Table {
    checkOptions('toArrow', options, VALUE_OPTIONS);
    const { batches, schema } = retyped(this.#output, () => this.#zone(), options ?? {});
    return toArrowTable(batches, schema);
  }

  format(format: TextFormat = 'table'): string {
    if (!TEXT_FORMATS.includes(format))
      throw new SqlError('INVALID_ARGUMENT', `The format is one of ${TEXT_FORMATS.join(', ')}, not '${format}'.`);
    const { schema, batches, shellLines } = this.#output;
    if (format === 'hive' && shellLines) return shellLines.join('\n');
    assertFitsHeap(batches, FORMATTING_COPIES);
    const types = schema.map(({ type }) => type);
    const needsZone = types.some(holdsInstants);
    return formatRows(
      format,
      schema,
      batches.flatMap((batch) => rowsOf(batch, types)),
      needsZone ? this.#zone() : UTC,
    );
  }

  #converted<T>(options: ValueOptions | undefined, toRow: (values: unknown[]) => T): T[] {
    const { schema, batches } = this.#output;
    assertFitsHeap(batches);
    const zone = once(() => this.#zone());
    return jsRowsOf(batches, schema, zone, options ?? {}, toRow);
  }

  #zone() {
    return timeZone(this.#settings.get('spark.sql.session.timeZone'));
  }
}
