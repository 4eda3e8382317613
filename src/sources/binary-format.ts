// The source `binaryFile`: a row for each file, with its path, its time, its length and its bytes.

import { batchOf } from '../columnar/values.js';
import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import type { Field } from '../core/types.js';
import { BIGINT, BINARY, field, STRING, sameType, TIMESTAMP, typeSql } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { FileVersion } from '../logical/table.js';
import { constantStatistics } from '../logical/table.js';
import { readRange, storeOf } from './file-system.js';
import type { FileFormat } from './format.js';
import { isRemote } from './paths.js';

const COLUMNS = [
  field('path', STRING),
  field('modificationTime', TIMESTAMP),
  field('length', BIGINT),
  field('content', BINARY),
];

const MAX_CONTENT_BYTES = 512 << 20;

async function contentOf(file: FileVersion): Promise<Uint8Array> {
  if (file.byteCount <= MAX_CONTENT_BYTES) return readRange(file, 0, file.byteCount);
  throw new SqlError(
    'LIMIT_EXCEEDED.RECORD',
    `${file.path} is larger than ${MAX_CONTENT_BYTES >> 20} MB, so its \`content\` cannot be one value.`,
  );
}

async function modificationTimeOf(file: FileVersion): Promise<bigint> {
  const found = await (await storeOf(file)).fileAt(file);
  if (!found) throw new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${file.path} went while it was being read.`);
  return BigInt(found.modifiedMs) * 1000n;
}

const READERS: Readonly<Record<string, (file: FileVersion) => Value | Promise<Value>>> = {
  path: ({ path }) => (isRemote(path) ? path : `file:${path}`),
  modificationTime: modificationTimeOf,
  length: ({ byteCount }) => BigInt(byteCount),
  content: contentOf,
};

function ownColumnFor({ name, type }: Field): Field {
  const own = findNamed(COLUMNS, name);
  if (own && sameType(own.type, type)) return own;
  const all = COLUMNS.map((column) => `${column.name} ${typeSql(column.type)}`).join(', ');
  throw new SqlError('UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE', `The source binaryFile has only the columns ${all}.`);
}

export const format: FileFormat = {
  usesTimeZone: false,
  inferSchema: async () => ({ columns: COLUMNS }),

  /** As in Spark, an empty file gives no row. A filter on `length` spares the others from being read. */
  async splitsOf(file, schema) {
    const statistics = schema.map((column) =>
      ownColumnFor(column).name === 'length' ? constantStatistics(BigInt(file.byteCount)) : undefined,
    );
    return file.byteCount > 0 ? [{ rowCount: 1, statistics, location: undefined }] : [];
  },

  async *read({ split, schema, ordinals }) {
    const columns = ordinals.map((ordinal) => ownColumnFor(schema[ordinal]));
    const row = await Promise.all(columns.map(({ name }) => READERS[name](split.file)));
    yield batchOf(
      [row],
      columns.map(({ type }) => type),
    );
  },
};
