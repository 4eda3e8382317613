// `session.read`.
import { SqlError } from '../../core/errors.js';
import type { Field } from '../../core/types.js';
import { frameOf } from '../../logical/frame-syntax.js';
import type { Options, TableQuery } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import type { Backend } from './backend.js';
import { DataFrame } from './dataframe.js';
import { type FileOptions, FileSettings } from './file-options.js';
import { fieldsOfDdl } from './local-rows.js';

type Paths = string | readonly string[];

/** As in Spark, and unlike `FROM 'file.csv'`, nothing is detected unless an option asks for it. */
export const pathQueryOf = (
  [path, ...morePaths]: readonly string[],
  format: string | undefined,
  options: Options,
  columns: readonly Field[] | undefined,
): TableQuery => ({
  kind: 'Table',
  name: [path],
  isPath: true,
  morePaths,
  options: { detect: 'false', ...options, format: format ?? 'parquet' },
  hasDefaultFormat: format === undefined,
  columns,
});

export class DataFrameReader extends FileSettings {
  #columns: readonly Field[] | undefined;

  constructor(private readonly backend: Backend) {
    super();
  }

  /** DDL such as `'id INT, name STRING'`. */
  schema(ddl: string): this {
    this.#columns = fieldsOfDdl(ddl);
    return this;
  }

  /** Each path is a file, a folder or a glob. */
  load(paths: Paths = this.given.path, options?: FileOptions): DataFrame {
    const { path: _, schema, ...rest } = this.options(options).given;
    const all = [paths].flat();
    if (all.length === 0 || all.some((path) => typeof path !== 'string' || path === ''))
      throw new SqlError('INVALID_ARGUMENT', 'Name the path to read, or an array of paths.');
    const columns = schema ? fieldsOfDdl(schema) : this.#columns;
    const format = this.hasDefaultFormat ? undefined : this.formatName;
    return this.#frame(pathQueryOf(all, format, rest, columns));
  }

  parquet(paths: Paths, options?: FileOptions): DataFrame {
    return this.#loadAs('parquet', paths, options);
  }

  csv(paths: Paths, options?: FileOptions): DataFrame {
    return this.#loadAs('csv', paths, options);
  }

  json(paths: Paths, options?: FileOptions): DataFrame {
    return this.#loadAs('json', paths, options);
  }

  /** One column `value`, with a row for each line. */
  text(paths: Paths, options?: FileOptions): DataFrame {
    return this.#loadAs('text', paths, options);
  }

  table(name: string): DataFrame {
    return this.#frame({
      kind: 'Table',
      name: parseName(name),
      options: Object.keys(this.given).length > 0 ? this.given : undefined,
    });
  }

  #loadAs(format: string, paths: Paths, options: FileOptions | undefined): DataFrame {
    if (typeof options === 'string') throw new SqlError('INVALID_ARGUMENT', 'Pass several paths as an array.');
    return this.format(format).load(paths, options);
  }

  #frame(table: TableQuery): DataFrame {
    return new DataFrame(this.backend, frameOf(table, []));
  }
}
