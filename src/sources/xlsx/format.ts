// A sheet of an Excel workbook. A split is the whole sheet.

import { vectorOf } from '../../columnar/values.js';
import { SqlError } from '../../core/errors.js';
import { type Field, field, STRING, VOID } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';
import { unreadable } from '../file-system.js';
import type { FileFormat, ReadRequest, Survey, Surveyor } from '../format.js';
import { choiceOption } from '../options.js';
import { oncePerVersion } from '../per-file.js';
import { type FileColumn, indexOfName, mergingSchemas, namesOf, nullVector } from '../schema-merge.js';
import { notValid } from '../text/value-parsers.js';
import { type SheetTable, tableOf } from './table.js';
import { cellConverter, textOfCell, tidied, verdictOnColumn } from './values.js';
import { BrokenCell, library } from './workbook.js';

const BATCH_ROWS = 32 * 1024;
const USUAL_CELL_BYTES = 6;
/** A smaller workbook is read sooner than a worker starts. */
const MAX_INLINE_BYTES = 64 << 10;

const cellsAt = (position: number, { rows, epochMs }: SheetTable, options: Options) =>
  tidied(
    rows.map(({ cells }) => cells[position]),
    epochMs,
    options,
  );

async function survey({ location, options }: Survey): Promise<FileColumn[]> {
  const file = location as FileVersion;
  const table = await tableOf(file, options).catch((error) => {
    throw unreadable(file.path, error);
  });
  return table.columns.map(({ name, position }) => {
    const { type } = verdictOnColumn(cellsAt(position, table, options), name, options);
    return type === VOID ? { ...field(name, VOID), storedType: STRING } : field(name, type);
  });
}

const schemaOf = oncePerVersion(async (file, options: Options, surveyOnWorker: Surveyor) => {
  const surveyor = file.byteCount > MAX_INLINE_BYTES ? surveyOnWorker : survey;
  return (await surveyor({ format: 'xlsx', location: file, options })) as FileColumn[];
});

/** Columns go by name. Declared ones go by position if the sheet has as many, and none of their names. */
function positionsIn({ columns }: SheetTable, { schema, options }: ReadRequest): (number | undefined)[] {
  const names = namesOf(columns);
  const found = schema.map(({ name }) => columns[indexOfName(names, name)]?.position);
  if (options.inferred || columns.length === 0 || found.some((position) => position !== undefined)) return found;
  if (columns.length === schema.length) return columns.map(({ position }) => position);
  throw new Error(`it has none of the table's columns, but ${names.join(', ')}`);
}

function valuesAt(
  position: number,
  { name, type }: Field,
  table: SheetTable,
  { options, expiry }: ReadRequest,
): Value[] {
  const cells = cellsAt(position, table, options);
  const spelling =
    options.inferred && type.kind !== 'string' ? verdictOnColumn(cells, name, options).spelling : undefined;
  const convert = cellConverter({ type, spelling }, options, expiry);
  const isLenient = choiceOption(options, 'mode', ['FAILFAST', 'PERMISSIVE']) === 'PERMISSIVE';
  return cells.map((cell, row) => {
    const value = convert(cell);
    if (value !== undefined || isLenient) return value ?? null;
    const place = library().cellRef(table.rows[row].index, table.firstColumn + position);
    const problem = cell instanceof BrokenCell ? ` ${cell.problem}` : `: ${notValid(textOfCell(cell), type)}`;
    throw new Error(`the cell ${place}${problem}. The option \`mode\` 'PERMISSIVE' reads such cells as NULL`);
  });
}

export const format: FileFormat = {
  usesTimeZone: true,
  survey,

  async inferSchema(files, options, surveyOnWorker) {
    const merged = mergingSchemas((file) => schemaOf(file, options, surveyOnWorker));
    const { columns } = await merged(files, options, surveyOnWorker);
    if (columns.length > 0) return { columns, options: { inferred: 'true' } };
    throw new SqlError(
      'UNABLE_TO_INFER_SCHEMA',
      `The sheet of ${files[0].path} is empty. The option \`sheet\` names another.`,
    );
  },

  splitsOf: async (file, schema) => [
    { rowCount: Math.ceil(file.byteCount / (USUAL_CELL_BYTES * Math.max(1, schema.length))), location: {} },
  ],

  async *read(request) {
    const { split, schema, ordinals, options } = request;
    const table = await tableOf(split.file, options);
    const positions = positionsIn(table, request);
    const values = ordinals.map((ordinal) => {
      const position = positions[ordinal];
      return position === undefined ? undefined : valuesAt(position, schema[ordinal], table, request);
    });
    for (let start = 0; start < table.rows.length; start += BATCH_ROWS) {
      const rowCount = Math.min(BATCH_ROWS, table.rows.length - start);
      const columns = values.map((column, i) => {
        const { type } = schema[ordinals[i]];
        return column ? vectorOf(column.slice(start, start + rowCount), type) : nullVector(type, rowCount);
      });
      yield { rowCount, columns };
    }
  },

  loadWriter: async () => (await import('./writer.js')).writer,
};
