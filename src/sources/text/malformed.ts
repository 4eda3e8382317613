// What happens to a record that cannot be read.
import { SqlError } from '../../core/errors.js';
import type { Options } from '../../logical/syntax.js';
import type { ReadRequest } from '../format.js';
import { choiceOption, textOption } from '../options.js';
import { lineAt, type TextSource } from './source.js';

export const modeOf = (options: Options) =>
  choiceOption(options, 'mode', ['FAILFAST', 'PERMISSIVE', 'DROPMALFORMED']) ?? 'FAILFAST';

/** The column that takes the text of a malformed record in PERMISSIVE mode. */
export const corruptColumnOf = (options: Options) =>
  modeOf(options) === 'PERMISSIVE'
    ? (textOption(options, 'columnNameOfCorruptRecord') ?? '_corrupt_record')
    : undefined;

/**
 * `corrupt` is the ordinal of the column for malformed records, or -1. `checked` are those of the columns to parse: which
 * rows are malformed must not depend on the columns that a query asks for.
 */
export function checksFor({ schema, ordinals, options }: ReadRequest) {
  const mode = modeOf(options);
  const corruptName = corruptColumnOf(options);
  const corrupt = schema.findIndex(({ name }) => name === corruptName);
  return {
    mode,
    corrupt,
    checked: mode === 'DROPMALFORMED' || ordinals.includes(corrupt) ? [...schema.keys()] : ordinals,
  };
}

export type Problem = Readonly<{ offset: number; column: string | number; reason: string }>;

export async function malformedRecord(source: TextSource, { offset, column, reason }: Problem): Promise<SqlError> {
  const place = `line ${await lineAt(source, offset)}, column ${typeof column === 'string' ? `\`${column}\`` : column}`;
  return new SqlError(
    'MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION',
    `In ${source.file.path}, ${place}: ${reason}. To go on, set the option \`mode\` to PERMISSIVE or DROPMALFORMED.`,
  );
}
