// Values as the text of a CSV field or JSON string. The defaults lose nothing, and Spark reads them.
import { gzipSync } from 'node:zlib';
import { sliceBatch } from '../../columnar/select.js';
import { copiedBytesOfAll } from '../../columnar/sizes.js';
import type { Batch } from '../../columnar/vector.js';
import { formatterOf } from '../../core/datetime-pattern-format.js';
import { formatLocalTimestamp } from '../../core/datetime-text.js';
import { pauser } from '../../core/pauses.js';
import { type DataType, isTimestamp } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { Value } from '../../core/values.js';
import type { Options } from '../../logical/syntax.js';
import type { Encoder } from '../format.js';
import { choiceOption } from '../options.js';
import { patternFor, zoneOf } from './value-parsers.js';

/** Three digits of fraction as in Spark, or six where the value has them. */
function isoTimestamp(localMicros: bigint): string {
  const [time, fraction = ''] = formatLocalTimestamp(localMicros).replace(' ', 'T').split('.');
  return `${time}.${fraction.padEnd(fraction.length > 3 ? 6 : 3, '0')}`;
}

export function textFormatter(type: DataType, options: Options): (value: Value) => string {
  const pattern = patternFor(type, options);
  const zone = zoneOf(options);
  if (pattern) {
    const formatter = formatterOf(pattern);
    if (type.kind === 'timestamp') return (value) => formatter.timestamp(value as bigint, zone);
    return (value) => (type.kind === 'date' ? formatter.date(value as number) : formatter.local(value as bigint));
  }
  if (!isTimestamp(type)) return (value) => formatValue(value, type, zone);
  if (type.kind === 'timestamp_ntz') return (value) => isoTimestamp(value as bigint);
  const offset = formatterOf('XXXXX');
  return (value) => isoTimestamp(zone.toLocal(value as bigint)) + offset.timestamp(value as bigint, zone);
}

/** Rows are turned into text about this many bytes at a time, since their values take far more on the heap. */
const PIECE_BYTES = 128 << 10;

/** `head` comes before the first batch. Each piece is compressed alone, since gzip streams may follow one another. */
export function textEncoder(options: Options, head: string, textOf: (batch: Batch) => string): Encoder {
  const isGzip = choiceOption(options, 'compression', ['gzip', 'none', 'uncompressed']) === 'gzip';
  choiceOption(options, 'encoding', ['UTF-8', 'UTF8']);
  const bytesOf = (text: string) => (isGzip ? gzipSync(text) : Buffer.from(text));
  return {
    head: () => bytesOf(head),
    async encode(batch) {
      const pause = pauser();
      const pieceRows = Math.ceil((batch.rowCount * PIECE_BYTES) / (copiedBytesOfAll(batch.columns) + 1));
      const pieces: Uint8Array[] = [];
      for (let start = 0; start < batch.rowCount; start += pieceRows) {
        pieces.push(bytesOf(textOf(sliceBatch(batch, start, start + pieceRows))));
        await pause();
      }
      return { bytes: Buffer.concat(pieces) };
    },
    tail: () => new Uint8Array(0),
  };
}
