// Every option that a file format knows: Hearth's own, and those of Spark 4.1. Each of Spark's is implemented, changes
// no rows here, or is refused. They are checked where a user gives them, so tables that are stored already stay readable.
import { SqlError } from '../core/errors.js';
import { didYouMean } from '../core/suggest.js';
import type { Options } from '../logical/syntax.js';
import { isLikeSpark } from './like-spark.js';
import { textOption } from './options.js';

/** For an option with few supported values or none: those values, and what to tell of the others. */
type Restriction = Readonly<{ accepts(value: string, options: Options): boolean; hint: string }>;
type Known = Readonly<{ names: readonly string[]; restrictions: Readonly<Record<string, Restriction>> }>;

const words = (text: string) => text.trim().split(/\s+/);
const only = (...values: string[]): Restriction => ({
  accepts: (value) => values.some((other) => other.toLowerCase() === value.toLowerCase()),
  hint: `It can only be ${values.map((value) => `'${value}'`).join(' or ')}.`,
});
const refused = (hint: string): Restriction => ({ accepts: () => false, hint });

/** All that a view or a managed table takes, since they change nothing there. */
const IDLE_ON_TABLES = words('mergeSchema ignoreMissingFiles');

/** `header` and `inferSchema` are here since programs pass them for any format, and the others have names and types. */
const FOR_ALL: Known = {
  names:
    words(`header inferSchema detect likeSpark timeZone pathGlobFilter recursiveFileLookup basePath modifiedBefore modifiedAfter mergeSchema
    ignoreMissingFiles compression maxRecordsPerFile partitionOverwriteMode
    fs.s3a.access.key fs.s3a.secret.key fs.s3a.session.token fs.s3a.aws.credentials.provider fs.s3a.endpoint
    fs.s3a.endpoint.region fs.s3a.path.style.access`),
  restrictions: { ignoreCorruptFiles: only('false'), ignoreInvalidPartitionPaths: only('false') },
};

const VALUE_TEXT = words(
  'dateFormat timestampFormat timestampNTZFormat dateOrder decimalSeparator nanValue positiveInf negativeInf',
);

const FOR_TEXT: Known = {
  names: [
    ...VALUE_TEXT,
    ...words(`encoding charset lineSep multiLine mode columnNameOfCorruptRecord prefersDecimal samplingRatio
      enableDateTimeParsingFallback`),
  ],
  restrictions: {
    locale: {
      accepts: (value) => /^en([-_]|$)/i.test(value),
      hint: 'It can only be English; see `decimalSeparator` and `dateOrder`.',
    },
    singleVariantColumn: refused('There is no VARIANT type.'),
  },
};

const BY_FORMAT: Readonly<Record<string, Known>> = {
  csv: {
    names: [
      ...FOR_TEXT.names,
      ...words(`sep delimiter quote escape comment enforceSchema preferDate nullValue emptyValue
        ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace maxColumns maxCharsPerColumn inputBufferSize columnPruning
        quoteAll escapeQuotes codec skipRows skipBlankRows unitsRow totalsRow escapeFormulas bom`),
    ],
    restrictions: {
      ...FOR_TEXT.restrictions,
      unescapedQuoteHandling: only('STOP_AT_DELIMITER', 'RAISE_ERROR'),
      extension: only('csv'),
      charToEscapeQuoteEscaping: {
        accepts: (value, options) => value === (textOption(options, 'escape') ?? '\\'),
        hint: 'It can only be the `escape` character.',
      },
    },
  },
  json: {
    names: [
      ...FOR_TEXT.names,
      ...words(`primitivesAsString inferTimestamp dropFieldIfAllNull allowComments allowUnquotedFieldNames
        allowSingleQuotes allowNumericLeadingZeros allowBackslashEscapingAnyCharacter allowUnquotedControlChars
        allowNonNumericNumbers useUnsafeRow ignoreNullFields writeNonAsciiCharacterAsCodePoint`),
    ],
    restrictions: { ...FOR_TEXT.restrictions, pretty: only('false') },
  },
  parquet: {
    names: words('parquet.compression'),
    restrictions: {
      datetimeRebaseMode: only('CORRECTED'),
      int96RebaseMode: only('CORRECTED'),
      'parquet.encryption.column.keys': refused('Files are not encrypted.'),
      'parquet.encryption.footer.key': refused('Files are not encrypted.'),
      'parquet.encryption.uniform.key': refused('Files are not encrypted.'),
    },
  },
  text: { names: words('wholetext lineSep encoding charset'), restrictions: {} },
  delta: {
    names: words('versionAsOf timestampAsOf overwriteSchema optimizeWrite userMetadata'),
    restrictions: {
      replaceWhere: refused('Use DELETE and INSERT, or MERGE.'),
      txnAppId: refused('A write that is repeated would add its rows again.'),
      readChangeFeed: only('false'),
      readChangeData: only('false'),
      ...Object.fromEntries(
        words('pathGlobFilter modifiedBefore modifiedAfter').map((name) => [
          name,
          refused('The log chooses the files.'),
        ]),
      ),
    },
  },
  binaryfile: { names: [], restrictions: {} },
  arrow: { names: [], restrictions: {} },
  xlsx: {
    names: [...VALUE_TEXT, ...words('sheet range skipRows unitsRow totalsRow nullValue mode')],
    restrictions: {},
  },
  sqlite: { names: [...VALUE_TEXT, 'table', 'dbtable', 'enableDateTimeParsingFallback'], restrictions: {} },
};

/** These tune how Spark lays out a Parquet file, which changes no rows. */
const PARQUET_TUNING = /^parquet\.(block\.size|page\.size|enable\.dictionary|bloom\.filter\.|writer\.version)/;

const knownOf = (format: string) => (Object.hasOwn(BY_FORMAT, format) ? BY_FORMAT[format] : undefined);

/** For Spark's own syntax, which passes over names that it does not know. */
export function assertSupportedOptions(format: string, options: Options): void {
  const known = knownOf(format);
  if (!known) return;
  for (const [name, { accepts, hint }] of Object.entries({ ...FOR_ALL.restrictions, ...known.restrictions })) {
    const value = textOption(options, name);
    if (value !== undefined && !accepts(value, options))
      throw new SqlError('UNSUPPORTED_FEATURE', `The option \`${name}\` is not supported with this value. ${hint}`);
  }
}

function assertAmong(names: readonly string[], given: readonly string[], owner: string): void {
  const unknown = given.find((name) => !names.some((known) => known.toLowerCase() === name));
  if (unknown !== undefined)
    throw new SqlError(
      'INVALID_OPTIONS',
      `There is no option \`${unknown}\` for ${owner}.${didYouMean(unknown, names)}`,
    );
}

/** For COPY, WITH and the API. `ownNames` are those that the caller itself takes. */
export function assertKnownOptions(format: string, options: Options, ownNames: readonly string[] = []): void {
  const known = knownOf(format);
  if (!known) return;
  const names = [...known.names, ...FOR_ALL.names, ...Object.keys({ ...known.restrictions, ...FOR_ALL.restrictions })];
  const given = Object.keys(options).filter((name) => !(format === 'parquet' && PARQUET_TUNING.test(name)));
  // Spark passes over the names that it does not know.
  if (!isLikeSpark(options)) assertAmong([...names, ...ownNames], given, `the format ${format}`);
  assertSupportedOptions(format, options);
}

/** For what is not read from or written to a path of the user's choice. */
export const assertNoFileOptions = (options: Options, owner: string) =>
  assertAmong(IDLE_ON_TABLES, Object.keys(options), owner);
