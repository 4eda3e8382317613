// Writing a query's rows to a path: for COPY, INSERT OVERWRITE DIRECTORY and a DataFrame's writer.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import type { StatementContext } from '../engine/statement-context.js';
import { keepColumns, outputOf, type Plan } from '../logical/plan.js';
import type { Options } from '../logical/syntax.js';
import { formatOfFiles, formatOfName } from '../sources/file-names.js';
import { locationOf } from '../sources/file-system.js';
import { formatNamed } from '../sources/formats.js';
import { assertKnownOptions, assertSupportedOptions } from '../sources/known-options.js';
import { asNamedIn } from '../sources/like-spark.js';
import { listEntries } from '../sources/list-files.js';
import { unmasked } from '../sources/masks.js';
import { choiceOption, textOption } from '../sources/options.js';
import { endsWithSeparator } from '../sources/paths.js';
import { inTurnAt, writeExternal } from './external-writes.js';
import type { Command } from './output.js';
import { overwriteOf } from './partition-choice.js';
import { deltaIsReadOnly, storageNamed } from './table-formats.js';
import { partitionsLast } from './tables.js';

const SAVE_MODES = ['errorifexists', 'error', 'default', 'ignore', 'append', 'overwrite'] as const;

export type SaveRequest = Readonly<{
  path: string;
  format: string;
  /** With names in lower case. `partitionoverwritemode` among them wins over the session's setting. */
  options: Options;
  /** One of Spark's save modes; `errorifexists` when absent. */
  mode?: string;
  partitionBy?: readonly string[];
  /** One file at `path`, in place of a folder of them. */
  isSingleFile?: boolean;
}>;

/** Writes the rows of an analyzed plan. */
export async function saveToPath(plan: Plan, request: SaveRequest, context: StatementContext): Promise<void> {
  const { partitionBy = [], isSingleFile } = request;
  const mode = choiceOption({ mode: request.mode ?? 'errorifexists' }, 'mode', SAVE_MODES);
  const options = asNamedIn(context.settings, { ...request.options, path: request.path });
  const { path } = options;
  const format = formatNamed(request.format);
  if (format === 'delta') throw deltaIsReadOnly(path);
  const location = locationOf(path, options, context.settings);
  context.engine.restrictions.assertWritable();
  context.engine.restrictions.assertAllowed(location);
  const schema = partitionsLast(outputOf(plan), partitionBy);
  // The folders spell a name as `partitionBy` does.
  const spelled = schema.map((column) => ({
    ...column,
    name: partitionBy.find((name) => sameName(name, column.name)) ?? column.name,
  }));
  const layout = { schema: spelled, partitionColumnCount: partitionBy.length };
  await inTurnAt(path, context, async () => {
    if (mode !== 'append' && mode !== 'overwrite') {
      const existing = await unmasked((await listEntries(location)) ?? []);
      if (existing.length > 0 && mode === 'ignore') return;
      if (existing.length > 0)
        throw new SqlError('PATH_ALREADY_EXISTS', `${path} already exists. Use the mode 'overwrite' or 'append'.`);
    }
    const overwrite = mode === 'overwrite' ? overwriteOf(new Map(), layout, options, context) : undefined;
    const write = { rows: keepColumns(plan, schema), layout, overwrite };
    await writeExternal({ format, options }, write, context, isSingleFile);
  });
}

/** A single file is replaced, as a shell would do. A folder is not, unless the mode says so. */
export const copy: Command<'Copy'> = async ({ query, path, options: given }, context) => {
  const { format: named, mode, ...rest } = given;
  const partitionBy = textOption(given, 'partitionBy')
    ?.split(',')
    .map((name) => name.trim());
  const isSingleFile = !partitionBy && !endsWithSeparator(path);
  const format = named ?? (isSingleFile ? formatOfFiles(path, [path]) : (formatOfName(path) ?? 'parquet'));
  assertKnownOptions(format.toLowerCase(), given, ['format', 'mode', 'partitionBy']);
  const separator: Options = /\.(tsv|tab)(\.gz)?$/i.test(path) && !rest.delimiter ? { sep: '\t' } : {};
  const options = { likespark: 'false', header: 'true', ignorenullfields: 'false', ...separator, ...rest };
  await saveToPath(
    await context.analyze(query),
    { path, format, options, partitionBy, isSingleFile, mode: mode ?? (isSingleFile ? 'overwrite' : undefined) },
    context,
  );
};

export const overwriteDirectory: Command<'OverwriteDirectory'> = async (statement, context) => {
  const { query } = statement;
  const { format, options } = storageNamed(statement.format, statement.options);
  if (options.path === undefined) throw new SqlError('INVALID_OPTIONS', 'INSERT OVERWRITE DIRECTORY needs a path.');
  assertSupportedOptions(format, options);
  await saveToPath(await context.analyze(query), { path: options.path, format, options, mode: 'overwrite' }, context);
};
