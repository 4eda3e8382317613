// Writes Delta Lake tables by the protocol: commits, checkpoints and deletion vectors. DuckDB writes the Parquet files.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { DuckDBConnection } from '@duckdb/node-api';

const duckdb = await DuckDBConnection.create();

const Z85 = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#';
const TEXT_MAP = 'MAP(VARCHAR, VARCHAR)';
const VECTOR = 'STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INT, sizeInBytes INT, cardinality BIGINT)';

const checkpointColumns = (statistics) => `{
  add: 'STRUCT(path VARCHAR, partitionValues ${TEXT_MAP}, size BIGINT, modificationTime BIGINT, ${statistics},
    deletionVector ${VECTOR})',
  remove: 'STRUCT(path VARCHAR, deletionVector ${VECTOR})',
  metaData: 'STRUCT(id VARCHAR, format STRUCT(provider VARCHAR), schemaString VARCHAR, partitionColumns VARCHAR[],
    configuration ${TEXT_MAP})',
  protocol: 'STRUCT(minReaderVersion INT, minWriterVersion INT, readerFeatures VARCHAR[], writerFeatures VARCHAR[])',
  sidecar: 'STRUCT(path VARCHAR)'}`;

export const padded = (number, length = 20) => String(number).padStart(length, '0');
const linesOf = (actions) => actions.map((action) => `${JSON.stringify(action)}\n`).join('');

/** Takes the type of each field, or `{ type, metadata }` in `as`. */
export const struct = (types) => ({
  type: 'struct',
  fields: Object.entries(types).map(([name, type]) => ({ name, type, nullable: true, metadata: {}, ...type.as })),
});

export const withMetadata = (type, metadata) => ({ as: { type, metadata } });

export const mapped = (type, id, physicalName = `col-${id}`) =>
  withMetadata(type, { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': physicalName });

export const protocol = (...features) => ({
  protocol:
    features.length > 0
      ? { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features }
      : { minReaderVersion: 1, minWriterVersion: 2 },
});

export const metadata = (types, partitionColumns = [], configuration = {}) => ({
  metaData: {
    id: 'table',
    format: { provider: 'parquet' },
    schemaString: JSON.stringify(struct(types)),
    partitionColumns,
    configuration,
  },
});

export const removing = ({ add: { path, deletionVector } }) => ({ remove: { path, deletionVector } });
export const withVector = ({ add }, deletionVector) => ({ add: { ...add, deletionVector } });

function z85(bytes) {
  const whole = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  let text = '';
  for (let at = 0; at < whole.length; at += 4)
    for (let power = 4; power >= 0; power--) text += Z85[Math.floor(whole.readUInt32BE(at) / 85 ** power) % 85];
  return text;
}

const uint16s = (...numbers) => Buffer.from(Uint16Array.from(numbers).buffer);
const uint32s = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);

function containerOf(lows, usesRuns) {
  if (usesRuns) {
    const runs = [];
    for (const low of lows)
      if (runs.length > 0 && runs.at(-1)[0] + runs.at(-1)[1] + 1 === low) runs.at(-1)[1]++;
      else runs.push([low, 0]);
    return uint16s(runs.length, ...runs.flat());
  }
  if (lows.length <= 4096) return uint16s(...lows);
  const bits = Buffer.alloc(8192);
  for (const low of lows) bits[low >> 3] |= 1 << (low & 7);
  return bits;
}

/** A portable Roaring bitmap of ascending rows, after Delta's magic number. Every other container may hold runs. */
function bitmapOf(rows, hasRuns) {
  const keys = [...new Set(rows.map((row) => row >> 16))];
  const groups = keys.map((key) => rows.filter((row) => row >> 16 === key).map((row) => row & 0xffff));
  const containers = groups.map((lows, i) => containerOf(lows, hasRuns && i % 2 === 0));
  const cookie = hasRuns
    ? Buffer.concat([uint16s(12_347, keys.length - 1), Buffer.alloc(Math.ceil(keys.length / 8), 0x55)])
    : uint32s(12_346, keys.length);
  const headers = uint16s(...keys.flatMap((key, i) => [key, groups[i].length - 1]));
  const first = cookie.length + headers.length + keys.length * 4;
  const offsets = containers.map((_, i) => first + Buffer.concat(containers.slice(0, i)).length);
  const listsOffsets = !hasRuns || keys.length >= 4;
  return Buffer.concat([
    uint32s(1_681_511_377, 1, 0, 0),
    cookie,
    headers,
    uint32s(...(listsOffsets ? offsets : [])),
    ...containers,
  ]);
}

export function inlineVector(rows, hasRuns = false) {
  const bitmap = bitmapOf(rows, hasRuns);
  return { storageType: 'i', pathOrInlineDv: z85(bitmap), sizeInBytes: bitmap.length, cardinality: rows.length };
}

export class DeltaWriter {
  version = -1;

  constructor(root) {
    this.root = root;
  }

  path = (name) => join(this.root, name);
  commitPath = (version) => this.path(`_delta_log/${padded(version)}.json`);

  write(name, contents) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents);
  }

  commit(...actions) {
    this.write(`_delta_log/${padded(++this.version)}.json`, linesOf(actions));
  }

  setTime(version, isoTime) {
    utimesSync(this.commitPath(version), new Date(isoTime), new Date(isoTime));
  }

  /** Writes the rows of one of DuckDB's queries, and gives the action that adds them. */
  async file(query, { name = `part-${randomUUID()}.parquet`, partitionValues = {}, stats, options = '' } = {}) {
    this.write(name, '');
    await duckdb.run(`COPY (${query}) TO '${this.path(name)}' (FORMAT parquet, ${options} USE_TMP_FILE false)`);
    const path = name.split('/').map(encodeURIComponent).join('/');
    const text = typeof stats === 'object' ? JSON.stringify(stats) : stats;
    return { add: { path, partitionValues, size: statSync(this.path(name)).size, modificationTime: 0, stats: text } };
  }

  /** Puts the vector in a file, after another one, and gives its descriptor. */
  storedVector(rows, { prefix = '', hasRuns = false } = {}) {
    const framed = (bitmap) =>
      Buffer.concat([uint32s(bitmap.length).reverse(), bitmap, uint32s(crc32(bitmap)).reverse()]);
    const uuid = randomUUID();
    const before = Buffer.concat([Buffer.of(1), framed(bitmapOf([0], false))]);
    const bitmap = bitmapOf(rows, hasRuns);
    this.lastVectorName = join(prefix, `deletion_vector_${uuid}.bin`);
    this.write(this.lastVectorName, Buffer.concat([before, framed(bitmap)]));
    const pathOrInlineDv = prefix + z85(Buffer.from(uuid.replaceAll('-', ''), 'hex'));
    return {
      storageType: 'u',
      pathOrInlineDv,
      offset: before.length,
      sizeInBytes: bitmap.length,
      cardinality: rows.length,
    };
  }

  /** Writes a file of actions into the log, as JSON or Parquet by its name. `statistics` is their column in `add`. */
  async logFile(name, actions, statistics = 'stats VARCHAR') {
    const path = `_delta_log/${name}`;
    if (name.endsWith('.json')) return this.write(path, linesOf(actions));
    this.write(`${path}.tmp`, linesOf(actions));
    const columns = checkpointColumns(statistics);
    const source = `read_json('${this.path(path)}.tmp', format = 'newline_delimited', columns = ${columns})`;
    await duckdb.run(`COPY (FROM ${source}) TO '${this.path(path)}' (FORMAT parquet)`);
    rmSync(this.path(`${path}.tmp`));
  }

  /** A classic checkpoint of the present version, which these actions make up. */
  async checkpoint(actions, statistics) {
    await this.logFile(`${padded(this.version)}.checkpoint.parquet`, actions, statistics);
    this.write('_delta_log/_last_checkpoint', JSON.stringify({ version: this.version, size: actions.length }));
  }

  /** Deletes the commits up to this version, as a writer does in time. */
  cleanUp(lastVersion) {
    for (let version = 0; version <= lastVersion; version++) rmSync(this.commitPath(version), { force: true });
  }
}
