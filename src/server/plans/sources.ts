// The relations that read tables, files and the client's own rows.

import { schemaOf } from '../../analyzer/schema-text.js';
import { pathQueryOf } from '../../api/dataframe/reader.js';
import { SqlError, unsupported } from '../../core/errors.js';
import type { DataType, Field } from '../../core/types.js';
import { childTypes, sameType, structType, typeSql } from '../../core/types.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { parseName } from '../../parser/parse.js';
import type { SentColumns, StoredRows, Uploads } from '../uploads.js';
import type { FrameMaker } from './frame-maker.js';
import type { Relations } from './messages.js';
import { invalidRequest, optionsOf, required } from './messages.js';
import { refusalOf } from './refusals.js';
import type { Translation } from './translation.js';
import { fieldsIn, typeOfText } from './types.js';

/** Rows that come with a plan are kept as values up to this size. Larger ones go into the store, as uploads do. */
export const MAX_INLINE_BYTES = 1 << 20;

const unionOf = (frames: readonly FrameQuery[], make: FrameMaker) =>
  frames.length === 1
    ? frames[0]
    : make({ kind: 'SetOperation', operator: 'union', all: true, operands: frames }, frames);

export function readFrame({ table, files, isStreaming }: Relations['read'], make: FrameMaker): FrameQuery {
  if (isStreaming) throw refusalOf('readStream');
  if (table) {
    const options = Object.keys(table.options).length > 0 ? optionsOf(table.options) : undefined;
    return make({ kind: 'Table', name: parseName(table.name), options });
  }
  const { format, schema } = required(files, 'something to read');
  const { path, ...given } = optionsOf(files.options);
  const paths = path === undefined ? files.paths : [...files.paths, path];
  const columns = schema ? fieldsIn(schemaOf(schema)) : undefined;
  if (format.toLowerCase() === 'jdbc') throw unsupported('JDBC');
  if (paths.length === 0 && columns) return make({ kind: 'LocalRows', schema: columns, rows: [] });
  if (paths.length === 0) throw new SqlError('UNABLE_TO_INFER_SCHEMA', 'There is no path to take the columns from.');
  return make(pathQueryOf(paths, format.toLowerCase() || undefined, given, columns));
}

/** Whether values of one type are values of the other. Arrow has neither repeated names nor the fields of intervals. */
function hasSameValues(a: DataType, b: DataType): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === 'decimal') return sameType(a, b);
  const children = childTypes(b);
  return (
    childTypes(a).length === children.length && childTypes(a).every((child, i) => hasSameValues(child, children[i]))
  );
}

/** The schema that the client declares, if the rows bear it out. `sent` says which of their columns hold a NULL. */
function checkedSchema(sent: SentColumns, declaration: string | undefined): readonly Field[] {
  const schema = declaration ? fieldsIn(typeOfText(declaration)) : sent.fields;
  if (!hasSameValues(structType(sent.fields), structType(schema)))
    throw invalidRequest(`The rows are ${typeSql(structType(sent.fields))}, which is not their schema.`);
  return schema.map((column, i) => (sent.hasNulls[i] ? { ...column, nullable: true } : column));
}

function storedFrame(parts: readonly StoredRows[], declaration: string | undefined, make: FrameMaker): FrameQuery {
  const frames = parts.map((part) =>
    make({ kind: 'Checkpoint', relation: part.checkpoint, schema: checkedSchema(part, declaration) }),
  );
  return unionOf(frames, make);
}

export async function localFrame(
  { data, schema }: Relations['localRows'],
  make: FrameMaker,
  { session, signal }: Translation,
): Promise<FrameQuery> {
  if (data.length === 0) return make({ kind: 'LocalRows', schema: fieldsIn(typeOfText(schema)), rows: [] });
  if (data.length > MAX_INLINE_BYTES) return storedFrame([await session.uploads.store(data, signal)], schema, make);
  const sent = session.uploads.valuesOf(data);
  return make({ kind: 'LocalRows', schema: checkedSchema(sent, schema), rows: sent.rows });
}

export function uploadedFrame({ hashes, schemaHash }: Relations['uploadedRows'], make: FrameMaker, uploads: Uploads) {
  if (hashes.length === 0) throw invalidRequest('The request names no uploaded rows.');
  const parts = hashes.map((name) => uploads.rowsNamed(name));
  return storedFrame(parts, schemaHash ? uploads.textNamed(schemaHash) : undefined, make);
}
