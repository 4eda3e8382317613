// `df.write`.
import { SqlError } from '../../core/errors.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { parseName } from '../../parser/parse.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';
import type { Backend, WriteRequest } from './backend.js';
import { flat, type Several } from './column.js';
import { type FileOptions, FileSettings } from './file-options.js';

const MODES = {
  error: 'errorifexists',
  errorifexists: 'errorifexists',
  default: 'errorifexists',
  ignore: 'ignore',
  append: 'append',
  overwrite: 'overwrite',
} as const;

export type SaveMode = keyof typeof MODES;
type SaveOptions = Readonly<
  Record<string, FileOptions[string] | readonly string[]> & {
    mode?: SaveMode;
    partitionBy?: string | readonly string[];
  }
>;

export class DataFrameWriter extends FileSettings {
  #mode: WriteRequest['mode'] = 'errorifexists';
  #partitionBy: readonly string[] = [];

  constructor(
    private readonly backend: Backend,
    private readonly query: FrameQuery,
  ) {
    super();
  }

  mode(mode: SaveMode): this {
    const name = String(mode).toLowerCase();
    if (!Object.hasOwn(MODES, name))
      throw new SqlError('INVALID_ARGUMENT', `The mode is one of ${Object.keys(MODES).join(', ')}, not '${mode}'.`);
    this.#mode = MODES[name as SaveMode];
    return this;
  }

  partitionBy(...names: Several<string>): this {
    this.#partitionBy = flat(names);
    return this;
  }

  /** Writes a folder of files. */
  async save(path = this.given.path, options?: SaveOptions): Promise<Metrics> {
    if (typeof path !== 'string' || path === '') throw new SqlError('INVALID_ARGUMENT', 'Name the path to write to.');
    return this.#write({ kind: 'path', path }, options);
  }

  parquet(path: string, options?: SaveOptions): Promise<Metrics> {
    return this.format('parquet').save(path, options);
  }

  csv(path: string, options?: SaveOptions): Promise<Metrics> {
    return this.format('csv').save(path, options);
  }

  json(path: string, options?: SaveOptions): Promise<Metrics> {
    return this.format('json').save(path, options);
  }

  /** Writes the one STRING column as lines. */
  text(path: string, options?: SaveOptions): Promise<Metrics> {
    return this.format('text').save(path, options);
  }

  /** Appending matches columns by name. */
  async saveAsTable(name: string, options?: SaveOptions): Promise<Metrics> {
    return this.#write({ kind: 'saveAsTable', name: parseName(name) }, options);
  }

  /** Matches columns by position, but those that came from the keys of objects by name. */
  async insertInto(name: string, overwrite?: boolean): Promise<Metrics> {
    if (overwrite !== undefined && typeof overwrite !== 'boolean')
      throw new SqlError('INVALID_ARGUMENT', 'overwrite is true or false.');
    if (this.#partitionBy.length > 0)
      throw new SqlError(
        'INVALID_ARGUMENT',
        "insertInto uses the table's own partition columns. Leave out partitionBy.",
      );
    if (overwrite !== undefined) this.mode(overwrite ? 'overwrite' : 'append');
    return this.#write({ kind: 'insertInto', name: parseName(name) });
  }

  #write(target: WriteRequest['target'], { mode, partitionBy, ...options }: SaveOptions = {}): Promise<Metrics> {
    if (mode) this.mode(mode);
    if (partitionBy) this.partitionBy(partitionBy);
    this.options(options as FileOptions);
    return this.backend.write(this.query, {
      target,
      mode: this.#mode,
      format: this.formatName,
      options: this.given,
      partitionBy: this.#partitionBy,
    });
  }
}
