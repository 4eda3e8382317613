// Spark's settings that change answers, and that Hearth has only at one value. Any other value is refused.
import { SqlError } from './errors.js';

const withValue = (value: string, names: string) =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => [`spark.sql.${name}`, value] as const);

export const FIXED_SETTINGS: ReadonlyMap<string, string> = new Map([
  ...withValue(
    'true',
    `allowNamedFunctionArguments ansi.enabled chunkBase64String.enabled csv.parser.columnPruning.enabled
    decimalOperations.allowPrecisionLoss defaultColumn.enabled defaultColumn.useNullsForMissingDefaultValues
    groupByAliases groupByOrdinal icu.caseMappings.enabled json.enableExactStringParsing json.enablePartialResults
    jsonGenerator.ignoreNullFields lateralColumnAlias.enableImplicitResolution
    legacy.histogramNumericPropagateInputType legacy.literal.pickMinimumPrecision
    legacy.setCommandRejectsSparkCoreConfs legacy.sizeOfNull legacy.viewSchemaBindingMode legacy.viewSchemaCompensation
    orderByOrdinal parquet.inferTimestampNTZ.enabled parquet.int96AsTimestamp readSideCharPadding retainGroupColumns
    runSQLOnFiles sources.partitionColumnTypeInference.enabled sources.validatePartitionColumns`,
  ),
  ...withValue(
    'false',
    `ansi.doubleQuotedIdentifiers ansi.enforceReservedKeywords ansi.relationPrecedence caseSensitive charAsVarchar
    files.ignoreCorruptFiles files.ignoreInvalidPartitionPaths files.ignoreMissingFiles function.concatBinaryAsString
    function.eltOutputAsString geospatial.enabled parquet.binaryAsString parquet.fieldId.read.enabled
    parquet.int96TimestampConversion parquet.mergeSchema parser.escapedStringLiterals parser.quotedRegexColumnNames
    preserveCharVarcharTypeInfo stableDerivedColumnAlias.enabled timeType.enabled`,
  ),
  ...withValue(
    'CORRECTED',
    `legacy.ctePrecedencePolicy legacy.timeParserPolicy parquet.datetimeRebaseModeInRead
    parquet.datetimeRebaseModeInWrite parquet.int96RebaseModeInRead parquet.int96RebaseModeInWrite`,
  ),
  ...withValue('ANSI', 'storeAssignmentPolicy'),

  ...withValue('TIMESTAMP_LTZ', 'timestampType'),
  ...withValue('UTF-8', 'binaryOutputStyle'),
  ...withValue('_corrupt_record', 'columnNameOfCorruptRecord'),
  ...withValue('parquet', 'sources.default'),
  ...withValue('spark_catalog', 'defaultCatalog'),
]);

export const fixedValueOf = (name: string) =>
  FIXED_SETTINGS.get(name) ?? (name.startsWith('spark.sql.legacy.') ? 'false' : undefined);

export function assertHonoured(name: string, text: string): void {
  // The columns of all files are merged either way.
  if (name === 'spark.sql.parquet.mergeSchema' && text.trim().toLowerCase() === 'true') return;
  const value = fixedValueOf(name);
  if (value !== undefined && value.toLowerCase() !== text.trim().toLowerCase())
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      `${name} = ${text} is not supported. Hearth always works as with ${value}.`,
    );
}
