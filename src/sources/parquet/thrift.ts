// Parses a footer's Thrift, and lets the event loop turn between its row groups: a wide file's footer has megabytes.
import { deserializeTCompactProtocol, readVarInt } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';

export type Thrift = ReturnType<typeof deserializeTCompactProtocol>;

/** A smaller footer takes a few milliseconds. */
const MIN_PAUSED_BYTES = 64 << 10;

// A field starts with a byte that has its type in the lower half, and in the upper how far its number is from the last.
const NEXT_I32 = 0x15;
const NEXT_I64 = 0x16;
const NEXT_LIST = 0x19;
/** A list starts with a byte that has its length in the upper half, unless that is this. */
const LONG_LIST = 15;

/** It takes the fields up to the row groups one by one, which are all required, and leaves the rest to the library. */
export async function parseFooter(bytes: Uint8Array, pause: () => Promise<void>): Promise<Thrift> {
  const view = viewOf(bytes);
  if (bytes.length < MIN_PAUSED_BYTES) return deserializeTCompactProtocol({ view, offset: 0 });
  const reader = { view, offset: 0 };
  const footer: Thrift = {};
  let fieldNumber = 0;
  while (fieldNumber < 4 && [NEXT_I32, NEXT_I64, NEXT_LIST].includes(bytes[reader.offset])) {
    fieldNumber++;
    // The version and the total of rows are not needed.
    if (bytes[reader.offset++] !== NEXT_LIST) {
      readVarInt(reader);
      continue;
    }
    const shortLength = bytes[reader.offset++] >> 4;
    const length = shortLength === LONG_LIST ? readVarInt(reader) : shortLength;
    const structs: Thrift[] = [];
    while (structs.length < length) {
      structs.push(deserializeTCompactProtocol(reader));
      await pause();
    }
    footer[`field_${fieldNumber}`] = structs;
  }
  if (fieldNumber < 4) return deserializeTCompactProtocol({ view, offset: 0 });
  // The library counts fields from 0, so an empty string is put before the rest as field 4.
  const rest = Buffer.concat([Uint8Array.of(0x48, 0), bytes.subarray(reader.offset)]);
  return { ...deserializeTCompactProtocol({ view: viewOf(rest), offset: 0 }), ...footer };
}
