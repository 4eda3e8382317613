// The loops that read and write Parquet, in AssemblyScript. scripts/assembly.mjs compiles them to WebAssembly, and
// ../kernels.ts declares them. They allocate nothing, and take the addresses of arrays that the caller made.
export { addToFilter, mayBeInFilter, placeInFilter } from './bloom';
export { decodeDeltas, joinPrefixes, sumLengths } from './delta';
export { assignCodes, findByteBounds, findNumberBounds } from './distinct';
export { doublesToInt64, encodeHybrid, encodePlainTexts, int32ToInt64, listUsedCodes, packBits } from './encode';
export { encodeDeltas, listLengths } from './encode-delta';
export { decodeHybrid, unpackBits } from './hybrid';
export { countEqual, findRow, listOffsets, markNulls, pickEntries, pickPresent } from './levels';
export {
  floatsToDoubles,
  fromBigEndian,
  fromInt96,
  int64ToDoubles,
  int64ToInt32,
  int64ToWide,
  joinStreams,
  multiplyInt64,
  nanosToMicros,
  unsignedToInt64,
  wideToInt64,
} from './numbers';
export { addToAll, gather, gatherAscending, spread } from './rows';
export { unsnappy } from './snappy';
export { formatTimes, formatUuids, gatherLengths, gatherTexts, packPlainTexts, spreadOffsets } from './text';
