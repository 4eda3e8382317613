// The rows that a client has sent. Large ones are kept as checkpoints, within the memory budget and then on disk.
import { hash } from 'node:crypto';
import type { Table } from 'apache-arrow';
import type { Checkpoint } from '../cache/checkpoint.js';
import { batchOfArrow, fieldsOfArrowTable } from '../columnar/arrow-import.js';
import { arrow } from '../columnar/arrow-library.js';
import { concatBatches } from '../columnar/concat.js';
import { rowsOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import { pauser } from '../core/pauses.js';
import { bytesText } from '../core/quantities.js';
import type { DataType, Field } from '../core/types.js';
import { bufferOf } from '../core/value-text.js';
import type { Value } from '../core/values.js';
import { storeBatches } from '../engine/checkpoints.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import { invalidRequest } from './plans/messages.js';

/** Spark's limit on one DataFrame of local rows. */
const MAX_UPLOADED_BYTES = 3 * 2 ** 30;
/** For what is no rows, such as their schema, and stays on the heap. */
const MAX_TEXT_BYTES = 16 << 20;
const ROWS_PER_PARTITION = 65_536;
const RECENT_INLINE_COUNT = 8;

export type SentColumns = Readonly<{ fields: readonly Field[]; hasNulls: readonly boolean[] }>;
export type StoredRows = SentColumns & Readonly<{ checkpoint: Checkpoint }>;
type InlineRows = SentColumns & Readonly<{ rows: readonly (readonly Value[])[] }>;

/** A copy is aligned for any typed array. */
export function arrowTableOf(bytes: Uint8Array): Table {
  try {
    return arrow().tableFromIPC(new Uint8Array(bytes));
  } catch (error) {
    throw invalidRequest(`The rows are not an Arrow stream: ${(error as Error).message}`);
  }
}

const sentColumnsOf = (table: Table): SentColumns => ({
  fields: fieldsOfArrowTable(table),
  hasNulls: table.schema.fields.map((_, i) => table.batches.some(({ data }) => data.children[i]?.nullCount > 0)),
});

/** PySpark sends batches of a thousand rows, which are too small to be partitions. */
async function partitionsOf(table: Table, types: readonly DataType[]): Promise<Batch[]> {
  const pause = pauser();
  const groups: Batch[][] = [[]];
  let rowCount = 0;
  for (const batch of table.batches) {
    if (rowCount >= ROWS_PER_PARTITION) {
      groups.push([]);
      rowCount = 0;
    }
    groups.at(-1)!.push(batchOfArrow(batch));
    rowCount += batch.numRows;
    await pause();
  }
  return groups.map((group) => concatBatches(group, types));
}

/** Each message of an Arrow stream starts with four bytes of ones, which no UTF-8 text does. */
const isArrowStream = (bytes: Uint8Array) => bytes[0] === 0xff;
const nameOf = (bytes: Uint8Array) => hash('sha256', bytes);

const notUploaded = () =>
  invalidRequest('The rows of this DataFrame were not uploaded in this session. Create it again.');
const tooMuch = (what: string, byteCount: number) =>
  new SqlError(
    'LIMIT_EXCEEDED.UPLOAD',
    `A session can be sent at most ${bytesText(byteCount)} of ${what}. Write the rows to Parquet files, and read those.`,
  );

/** Everything goes by the SHA-256 of its bytes. */
export class Uploads {
  readonly #rows = new Map<string, StoredRows>();
  readonly #texts = new Map<string, string>();
  /** A plan brings its rows again with each action. */
  readonly #recentInline = new LruMap<string, InlineRows>(RECENT_INLINE_COUNT);
  #rowBytes = 0;
  #textBytes = 0;

  constructor(private readonly runner: StatementRunner) {}

  get checkpoints(): Checkpoint[] {
    return [...this.#rows.values()].map(({ checkpoint }) => checkpoint);
  }

  has(name: string): boolean {
    return this.#rows.has(name) || this.#texts.has(name);
  }

  async add(name: string, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
    if (nameOf(bytes) !== name) throw invalidRequest('An upload does not have the checksum that is its name.');
    if (isArrowStream(bytes)) return void (await this.store(bytes, signal));
    if (this.#textBytes + bytes.length > MAX_TEXT_BYTES) throw tooMuch('schemas', MAX_TEXT_BYTES);
    this.#textBytes += bytes.length;
    this.#texts.set(name, bufferOf(bytes).toString());
  }

  async store(bytes: Uint8Array, signal: AbortSignal): Promise<StoredRows> {
    const name = nameOf(bytes);
    if (this.#rows.has(name)) return this.rowsNamed(name);
    if (this.#rowBytes + bytes.length > MAX_UPLOADED_BYTES) throw tooMuch('rows', MAX_UPLOADED_BYTES);
    const table = arrowTableOf(bytes);
    const sent = sentColumnsOf(table);
    const schema = sent.fields.map((column) => ({ ...column, nullable: true }));
    const batches = await partitionsOf(
      table,
      schema.map(({ type }) => type),
    );
    const { value: checkpoint } = await this.runner.run({ signal }, (context) =>
      storeBatches(batches, schema, context),
    );
    // Another request may have brought the same rows meanwhile.
    if (!this.#rows.has(name)) {
      this.#rows.set(name, { ...sent, checkpoint });
      this.#rowBytes += bytes.length;
    }
    return this.rowsNamed(name);
  }

  valuesOf(bytes: Uint8Array): InlineRows {
    const name = nameOf(bytes);
    const known = this.#recentInline.get(name);
    if (known) return known;
    const table = arrowTableOf(bytes);
    const sent = sentColumnsOf(table);
    const types = sent.fields.map(({ type }) => type);
    const rows = table.batches.flatMap((batch) => rowsOf(batchOfArrow(batch), types));
    return this.#recentInline.set(name, { ...sent, rows });
  }

  rowsNamed(name: string): StoredRows {
    if (!this.#rows.has(name)) throw notUploaded();
    return this.#rows.get(name)!;
  }

  textNamed(name: string): string {
    if (!this.#texts.has(name)) throw notUploaded();
    return this.#texts.get(name)!;
  }
}
