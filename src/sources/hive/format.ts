// The text files of Hive's tables: a row for each line, whose fields go to the declared columns by position.

import { batchOf } from '../../columnar/values.js';
import type { TableColumn } from '../../core/declared-types.js';
import { SqlError } from '../../core/errors.js';
import { STRING } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { converterOf } from '../../functions/cast/converters.js';
import type { FileFormat, ReadRequest } from '../format.js';
import { endOfLines, linesIn, USUAL_LINE_BYTES } from '../text/lines.js';
import type { ByteRange, TextSource } from '../text/source.js';
import { estimateRows, MAX_BATCH_VALUES, maxStringBytes, openText, scanWindows, splitRanges } from '../text/source.js';
import { zoneOf } from '../text/value-parsers.js';
import type { Dialect } from './dialect.js';
import { dialectOf, withEncoding } from './dialect.js';
import { openCsvFields } from './open-csv.js';
import { fieldParser, splitAt } from './values.js';
import { writer } from './writer.js';

/** `isFirst` says that the range starts its file. */
type Location = Readonly<{ source: TextSource; range: ByteRange; isFirst: boolean }>;

function rowParser({ schema, ordinals, options }: ReadRequest, dialect: Dialect): (line: string) => Value[] {
  const zone = zoneOf(options);
  if (dialect.quote) {
    const casts = ordinals.map((ordinal) => converterOf(STRING, schema[ordinal].type, zone, true));
    return (line) => {
      const fields = line === '' ? [] : openCsvFields(line, dialect);
      return ordinals.map((ordinal, i) => (ordinal < fields.length ? casts[i](fields[ordinal]) : null));
    };
  }
  const parsers = ordinals.map((ordinal) => {
    const { type, declared }: TableColumn = schema[ordinal];
    return fieldParser(declared ?? type, 1, dialect, zone);
  });
  const limit = dialect.lastColumnTakesRest ? schema.length : undefined;
  return (line) => {
    const fields = splitAt(line, dialect.separators[0], dialect, limit);
    return ordinals.map((ordinal, i) => parsers[i](fields[ordinal]));
  };
}

export const format: FileFormat = {
  usesTimeZone: true,

  async inferSchema() {
    throw new SqlError('UNABLE_TO_INFER_SCHEMA', "Hive's text files do not tell their columns. Declare them.");
  },

  async splitsOf(file, _schema, options) {
    const source = await openText(file, withEncoding(options), maxStringBytes());
    const all = { start: source.start };
    // The last range could be shorter than the footer.
    const ranges = dialectOf(options).footerLineCount > 0 ? [all] : await splitRanges(source, all, endOfLines);
    return ranges.map((range, i) => ({
      rowCount: estimateRows(source, range, USUAL_LINE_BYTES),
      location: { source, range, isFirst: i === 0 } satisfies Location,
    }));
  },

  async *read(request) {
    const { source, range, isFirst } = request.split.location as Location;
    const dialect = dialectOf(request.options);
    const parseRow = rowParser(request, dialect);
    const types = request.ordinals.map((ordinal) => request.schema[ordinal].type);
    const batchRows = Math.ceil(MAX_BATCH_VALUES / (types.length + 1));
    let unskippedCount = isFirst ? dialect.headerLineCount : 0;
    let heldBack: string[] = [];
    for await (const { texts } of scanWindows(source, range, linesIn)) {
      const lines = heldBack.concat(texts.slice(unskippedCount));
      unskippedCount = Math.max(0, unskippedCount - texts.length);
      heldBack = lines.splice(Math.max(0, lines.length - dialect.footerLineCount));
      for (let first = 0; first < lines.length; first += batchRows)
        yield batchOf(lines.slice(first, first + batchRows).map(parseRow), types);
    }
  },

  loadWriter: async () => writer,
};
