import { pauser } from '../../core/pauses.js';
import { runCountOf, runEnd, runFirst, sizeOf, spanOf, within } from '../../core/row-set.js';
import { type Field, field, VOID } from '../../core/types.js';
import type { FileVersion } from '../../logical/table.js';
import type { FileFormat, FilePart } from '../format.js';
import { oncePerVersion } from '../per-file.js';
import { canRead, type FileColumn, mergingSchemas, positionsOf, typeMismatch } from '../schema-merge.js';
import { candidateRows } from './candidates.js';
import { type Footer, readFooter } from './footer.js';
import { type Location, RowGroupReader } from './row-group.js';
import { columnsOf, type StoredColumn } from './schema.js';
import { isAllNull, statisticsOf } from './statistics.js';

const MAX_REMEMBERED_FOOTERS = 64;

export const footerOf = oncePerVersion(readFooter, MAX_REMEMBERED_FOOTERS);
const schemaOf = oncePerVersion(async (file): Promise<FileColumn[]> => {
  const footer = await footerOf(file);
  const columns = columnsOf(footer);
  // As in Spark, a column that is marked as always NULL has the type of the integers that would store it.
  const unmarked = footer.elements.map((element) =>
    element.annotation === 'NULL' ? { ...element, annotation: undefined } : element,
  );
  const stored = footer.elements.some(({ annotation }) => annotation === 'NULL')
    ? columnsOf({ ...footer, elements: unmarked })
    : undefined;
  return columns.map((column, i) =>
    isAllNull(footer.rowGroups, column)
      ? { ...field(column.name, VOID), storedType: (stored ?? columns)[i].type }
      : { ...field(column.name, column.type), storedType: stored?.[i].type },
  );
});

/** For each column of the table, the file's column to read. It is undefined where that would give only NULLs. */
function matchedColumns(file: FileVersion, footer: Footer, schema: readonly Field[]): (StoredColumn | undefined)[] {
  const stored = columnsOf(footer);
  const hasDurations = footer.elements.some(({ durationUnit }) => durationUnit);
  // A table that declares a duration as a number, as it must in Spark, gets the stored integers.
  const elements = footer.elements.map(({ durationUnit: _, ...element }) => element);
  const asIntegers = hasDurations ? columnsOf({ ...footer, elements }) : stored;
  const positions = positionsOf(file, stored, schema);
  return schema.map((wanted, i) => {
    const at = positions[i];
    if (at < 0) return undefined;
    const readable = [stored[at], asIntegers[at]].find(({ type }) => canRead(type, wanted.type));
    if (readable || isAllNull(footer.rowGroups, stored[at])) return readable;
    throw typeMismatch(file, stored[at].type, wanted);
  });
}

/** Those that have rows. */
export async function rowGroupsOf(file: FileVersion, footer: Footer, schema: readonly Field[]): Promise<FilePart[]> {
  const columns = matchedColumns(file, footer, schema);
  const groups = footer.rowGroups.filter(({ rowCount }) => rowCount > 0);
  const pause = pauser();
  const statistics: ReturnType<typeof statisticsOf>[] = [];
  for (const [i, column] of columns.entries()) {
    statistics.push(statisticsOf(groups, column, schema[i].type));
    await pause();
  }
  return groups.map(({ rowCount, chunks }, i) => ({
    rowCount,
    location: { columns, chunks } satisfies Location,
    statistics: statistics.map((byGroup) => byGroup[i]),
  }));
}

export const format: FileFormat = {
  usesTimeZone: false,

  inferSchema: mergingSchemas((file) => schemaOf(file)),

  splitsOf: async (file, schema) => rowGroupsOf(file, await footerOf(file), schema),

  async *read(request) {
    const group = new RowGroupReader(request);
    try {
      const candidates = await candidateRows(group);
      const wanted = request.split.selection?.positions ?? candidates;
      for (let run = 0; run < runCountOf(candidates); run++) {
        const end = runEnd(candidates, run);
        let rest = within(wanted, runFirst(candidates, run), end);
        while (sizeOf(rest) > 0) {
          const span = spanOf(rest);
          const batch = await group.batchAt(span.first, span.end);
          yield batch;
          rest = within(rest, batch.firstRow + batch.rowCount, end);
        }
      }
    } finally {
      group.release();
    }
  },

  loadWriter: async () => (await import('./writer/writer.js')).writer,
};
