// Values as the text of a CSV field or JSON string. The defaults lose nothing, and Spark reads them.
import { gzipSync } from 'node:zlib';
import { formatterOf } from '../../core/datetime-pattern-format.js';
import { formatLocalTimestamp } from '../../core/datetime-text.js';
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

/** `head` comes before the first batch. Each batch is compressed alone, since gzip streams may follow one another. */
export function textEncoder(
  options: Options,
  head: string,
  textOf: (...batch: Parameters<Encoder['encode']>) => string,
): Encoder {
  const isGzip = choiceOption(options, 'compression', ['gzip', 'none', 'uncompressed']) === 'gzip';
  choiceOption(options, 'encoding', ['UTF-8', 'UTF8']);
  let pending = head;
  const bytesOf = (text: string) => {
    const bytes = Buffer.from(pending + text);
    pending = '';
    return isGzip ? gzipSync(bytes) : bytes;
  };
  return { encode: (batch) => bytesOf(textOf(batch)), finish: () => bytesOf('') };
}
