// Parquet files: a split is a row group.
import {
  type ColumnMetaData,
  type CompressionCodec,
  type FileMetaData,
  parquetMetadataAsync,
  parquetSchema,
  type SchemaElement,
} from 'hyparquet';
import { fileWriter, ParquetWriter } from 'hyparquet-writer';
import type { ColumnStatistics } from '../../columnar/statistics.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import { indexedVector, type Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { LruMap } from '../../core/lru.js';
import { type DataType, type Field, field, isIntegral, sameType, typeSql } from '../../core/types.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange, unreadable } from '../file-system.js';
import type { FileFormat } from '../format.js';
import { decodeChunk } from './pages.js';
import { elementsOf, typeOfElement } from './schema.js';

/** Where a column of the table lies in a row group; absent if the file lacks it. */
type Chunk =
  Readonly<{ element: SchemaElement; codec: CompressionCodec; offset: number; byteCount: number }> | undefined;

const footers = new LruMap<string, FileMetaData>(64);

async function footerOf(file: FileVersion): Promise<FileMetaData> {
  const slice = async (start: number, end = file.byteCount) =>
    (await readRange(file, start, end - start)).buffer as ArrayBuffer;
  const key = `${file.version} ${file.path}`;
  try {
    const parsers = { dateFromDays: (days: number) => days };
    return (
      footers.get(key) ??
      footers.set(
        key,
        await parquetMetadataAsync({ byteLength: file.byteCount, slice }, { parsers, geoparquet: false }),
      )
    );
  } catch (error) {
    throw unreadable(file.path, error);
  }
}

function statisticsOf({ statistics }: ColumnMetaData, type: DataType): ColumnStatistics {
  const { min_value: min, max_value: max, null_count: nullCount, distinct_count: distinctCount } = statistics ?? {};
  const areExact = (isIntegral(type) || type.kind === 'date') && min !== undefined && max !== undefined;
  return {
    bounds: areExact ? [min as number, max as number] : undefined,
    mayHaveNull: nullCount !== 0n,
    distinctCount: distinctCount ? Number(distinctCount) : undefined,
  };
}

export const format: FileFormat = {
  usesTimeZone: false,

  async inferSchema([file]) {
    return parquetSchema(await footerOf(file)).children.map(({ element }) =>
      field(element.name, typeOfElement(element)),
    );
  },

  async splitsOf(file, schema) {
    const footer = await footerOf(file);
    const elementFor = ({ name, type }: Field) => {
      const element = parquetSchema(footer).children.find(
        (child) => child.element.name.toLowerCase() === name.toLowerCase(),
      )?.element;
      if (!element || sameType(typeOfElement(element), type)) return element;
      throw new SqlError(
        'FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH',
        `In ${file.path}, \`${name}\` is ${typeSql(typeOfElement(element))}, not ${typeSql(type)}.`,
      );
    };
    const elements = schema.map(elementFor);
    return footer.row_groups
      .filter((group) => group.num_rows > 0n)
      .map((group) => {
        const columns = elements.map(
          (element) =>
            element && group.columns.find((column) => column.meta_data?.path_in_schema[0] === element.name)?.meta_data,
        );
        const location = columns.map(
          (column, i): Chunk =>
            column && {
              element: elements[i]!,
              codec: column.codec,
              offset: Number(column.dictionary_page_offset || column.data_page_offset),
              byteCount: Number(column.total_compressed_size),
            },
        );
        return {
          rowCount: Number(group.num_rows),
          location,
          statistics: columns.map((column, i) => column && statisticsOf(column, schema[i].type)),
        };
      });
  },

  async *read({ split: { file, location, rowCount }, schema, ordinals }) {
    const columns: Vector[] = [];
    for (const ordinal of ordinals) {
      const [chunk, { type }] = [(location as Chunk[])[ordinal], schema[ordinal]];
      if (chunk)
        columns.push(
          decodeChunk(await readRange(file, chunk.offset, chunk.byteCount), rowCount, chunk.codec, chunk.element, type),
        );
      else columns.push(indexedVector(vectorOf([null], type), new Uint8Array(rowCount)));
    }
    yield { rowCount, columns };
  },

  createWriter(path, schema) {
    const elements = elementsOf(schema);
    const writer = new ParquetWriter({ writer: fileWriter(path), schema: elements });
    return {
      write({ rowCount, columns }) {
        const readers = columns.map((column, i) => readerOf(column, schema[i].type));
        const columnData = schema.map(({ name }, i) => ({
          name,
          data: Array.from({ length: rowCount }, (_, row) => readers[i](row)),
        }));
        return writer.write({ columnData, rowGroupSize: rowCount });
      },
      finish: () => writer.finish(),
    };
  },
};
