// The half of a DataFrame that reaches its backend: actions, views and the cache.

import type { RecordBatch, Table } from 'apache-arrow';
import { SqlError } from '../../core/errors.js';
import { StorageLevel } from '../../core/storage-level.js';
import { typeName } from '../../core/types.js';
import { type FrameQuery, frameOf } from '../../logical/frame-syntax.js';
import type { ExplainMode } from '../../logical/statement.js';
import { callTerm } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import { ACTION_OPTIONS, ANY_VALUE, checkOptions, TRUE_OR_FALSE, VALUE_OPTIONS } from '../option-checks.js';
import type { ValueOptions } from '../results/js-values.js';
import type { Result, ResultColumn, Row } from '../results/result.js';
import { contentsOf } from '../results/result.js';
import type { ActionOptions, Backend } from './backend.js';
import { valueTerm } from './column.js';
import { schemaText, showText, withClosingLineBreak } from './show.js';
import { DataFrameWriter } from './writer.js';

const EXPLAIN_MODES: readonly ExplainMode[] = ['simple', 'extended', 'formatted', 'analyze'];
const SHOWN_ROWS = 20;
const SHOWN_CHARACTERS = 20;

export const levelOf = (level: StorageLevel | string) =>
  level instanceof StorageLevel ? level : StorageLevel.fromString(String(level));

export function viewName(name: string): string {
  const parts = parseName(name);
  if (parts.length === 1) return parts[0];
  throw new SqlError('TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS', 'The name of a temporary view cannot have a database.');
}

/** `truncate` is the most characters in a cell: `true` means 20, and `false` any number. */
type ShowOptions = Readonly<{ n?: number; truncate?: boolean | number; vertical?: boolean }>;
type ShowArguments =
  | [n?: number, truncate?: boolean | number, vertical?: boolean]
  | [n: number, options: ShowOptions]
  | [options: ShowOptions];

function showLayoutOf(args: ShowArguments) {
  const last = args.at(-1);
  const options = typeof last === 'object' && last !== null ? last : undefined;
  checkOptions('show', options, { n: ANY_VALUE, truncate: ANY_VALUE, vertical: TRUE_OR_FALSE });
  const positional = (options ? args.slice(0, -1) : args) as [number?, (boolean | number)?, boolean?];
  const { n = positional[0] ?? SHOWN_ROWS, truncate = positional[1] ?? true, vertical = positional[2] } = options ?? {};
  return { rowCount: n, maxLength: truncate === true ? SHOWN_CHARACTERS : Number(truncate), isVertical: !!vertical };
}

type RowOptions = ActionOptions & ValueOptions;

/** An action that gives rows takes the options of running and those of converting values in one object. */
function splitOptions(method: string, options?: RowOptions): Readonly<{ action: ActionOptions; values: ValueOptions }> {
  checkOptions(method, options, { ...ACTION_OPTIONS, ...VALUE_OPTIONS });
  const { signal, onProgress, ...values } = options ?? {};
  return { action: { signal, onProgress }, values };
}

export class FrameActions {
  protected readonly query: FrameQuery;

  constructor(
    protected readonly backend: Backend,
    query: FrameQuery,
  ) {
    this.query = backend.admit(query);
  }

  async run<R = Row>(options?: ActionOptions): Promise<Result<R>> {
    checkOptions('run', options, ACTION_OPTIONS);
    return this.backend.run({ kind: 'Query', query: this.query }, options) as Promise<Result<R>>;
  }

  async collect<R = Row>(options?: RowOptions): Promise<R[]> {
    const { action, values } = splitOptions('collect', options);
    return (await this.run<R>(action)).rows(values);
  }

  async count(options?: ActionOptions): Promise<number> {
    checkOptions('count', options, ACTION_OPTIONS);
    const result = await this.#runStep(
      { kind: 'Select', from: this.query, items: [callTerm('count', [valueTerm(1)])] },
      options,
    );
    return result.arrays()[0][0] as number;
  }

  async take<R = Row>(rowCount: number, options?: RowOptions): Promise<R[]> {
    const { action, values } = splitOptions('take and first', options);
    return (await this.#firstRows(rowCount, action)).rows(values) as R[];
  }

  /** The last rows. */
  async tail<R = Row>(rowCount: number, options?: RowOptions): Promise<R[]> {
    const { action, values } = splitOptions('tail', options);
    return (await this.#runStep({ kind: 'Tail', count: rowCount }, action)).rows(values) as R[];
  }

  /** Undefined if there are no rows. */
  async first<R = Row>(options?: RowOptions): Promise<R | undefined> {
    return (await this.take<R>(1, options))[0];
  }

  head<R = Row>(): Promise<R | undefined>;
  head<R = Row>(rowCount: number): Promise<R[]>;
  head(rowCount?: number): Promise<unknown> {
    return rowCount === undefined ? this.first() : this.take(rowCount);
  }

  async isEmpty(): Promise<boolean> {
    return (await this.#firstRows(1)).rowCount === 0;
  }

  async toArrow(options?: RowOptions): Promise<Table> {
    const { action, values } = splitOptions('toArrow', options);
    return (await this.run(action)).toArrow(values);
  }

  /** Arrow record batches, computed only a little ahead of the reader. */
  stream(options?: ActionOptions): AsyncGenerator<RecordBatch> {
    checkOptions('stream', options, ACTION_OPTIONS);
    return this.backend.stream({ kind: 'Query', query: this.query }, options);
  }

  [Symbol.asyncIterator](): AsyncGenerator<RecordBatch> {
    return this.stream();
  }

  async showString(...args: ShowArguments): Promise<string> {
    const { rowCount, maxLength, isVertical } = showLayoutOf(args);
    return showText(contentsOf(await this.#firstRows(rowCount + 1)), rowCount, maxLength, isVertical);
  }

  async show(...args: ShowArguments): Promise<void> {
    console.log(withClosingLineBreak(await this.showString(...args)));
  }

  async schema(): Promise<ResultColumn[]> {
    return (await this.backend.schema(this.query)).map(({ name, type, nullable }) => ({
      name,
      type: typeName(type),
      nullable,
    }));
  }

  async columns(): Promise<string[]> {
    return (await this.schema()).map(({ name }) => name);
  }

  /** The name and the type of each column. */
  async dtypes(): Promise<[name: string, type: string][]> {
    return (await this.schema()).map(({ name, type }) => [name, type]);
  }

  async schemaString(): Promise<string> {
    return schemaText(await this.backend.schema(this.query));
  }

  async printSchema(): Promise<void> {
    console.log(`${await this.schemaString()}\n`);
  }

  /** `true` means 'extended'. */
  async explainString(given: ExplainMode | boolean = 'simple'): Promise<string> {
    const mode = typeof given === 'boolean' ? EXPLAIN_MODES[Number(given)] : given;
    if (!EXPLAIN_MODES.includes(mode))
      throw new SqlError('INVALID_ARGUMENT', `The mode is one of ${EXPLAIN_MODES.join(', ')}, not '${mode}'.`);
    const result = await this.backend.run({ kind: 'Explain', mode, statement: { kind: 'Query', query: this.query } });
    return result.arrays()[0][0] as string;
  }

  async explain(mode?: ExplainMode | boolean): Promise<void> {
    console.log(await this.explainString(mode));
  }

  get write(): DataFrameWriter {
    return new DataFrameWriter(this.backend, this.query);
  }

  createTempView(name: string): void {
    this.backend.createView(viewName(name), this.query, false);
  }

  createOrReplaceTempView(name: string): void {
    this.backend.createView(viewName(name), this.query, true);
  }

  cache(): this {
    return this.persist();
  }

  /** Nothing is computed until an action reads it. A second call keeps the first level. */
  persist(level?: StorageLevel | string): this {
    this.backend.persist(this.query, level === undefined ? undefined : levelOf(level));
    return this;
  }

  /** Caches that were built on this one stay filled. It always blocks, since freeing is quick. */
  async unpersist(options?: Readonly<{ blocking?: boolean }> | boolean): Promise<this> {
    if (typeof options !== 'boolean') checkOptions('unpersist', options, { blocking: TRUE_OR_FALSE });
    await this.backend.unpersist(this.query);
    return this;
  }

  get storageLevel(): StorageLevel {
    return this.backend.storageLevel(this.query);
  }

  get isCached(): boolean {
    return this.storageLevel !== StorageLevel.NONE;
  }

  #runStep(step: FrameQuery['step'], options?: ActionOptions): Promise<Result> {
    return this.backend.run({ kind: 'Query', query: frameOf(step, [this.query]) }, options);
  }

  #firstRows(rowCount: number, options?: ActionOptions): Promise<Result> {
    return this.#runStep({ kind: 'Limit', from: this.query, limit: valueTerm(rowCount) }, options);
  }
}
