// The functions that ./assembly exports, where each is explained.
import bytes from './assembly.wasm';

/** The `byteOffset` of an array in the instance's memory, or 0 for none. */
type Address = number;
type Success = 0 | 1;

export interface Kernels {
  unsnappy(source: Address, sourceLength: number, target: Address, targetLength: number): Success;

  decodeHybrid(
    source: Address,
    sourceLength: number,
    width: number,
    target: Address,
    targetWidth: number,
    count: number,
  ): number;
  unpackBits(source: Address, target: Address, count: number): void;
  decodeDeltas(source: Address, sourceLength: number, target: Address, targetWidth: number, count: number): number;
  sumLengths(prefixes: Address, suffixes: Address, count: number, offsets: Address): Success;
  joinPrefixes(
    source: Address,
    sourceLength: number,
    prefixes: Address,
    offsets: Address,
    count: number,
    target: Address,
  ): Success;
  joinStreams(source: Address, count: number, width: number, target: Address): void;
  packPlainTexts(page: Address, pageLength: number, count: number, offsets: Address): Success;

  countEqual(levels: Address, count: number, level: number): number;
  findRow(repetitions: Address, count: number, skippedRows: number): number;
  pickEntries(repetitions: Address, count: number, flags: Address, target: Address): number;
  pickPresent(definitions: Address, definedAt: number, entries: Address, entryCount: number, target: Address): number;
  markNulls: LevelLoop;
  listOffsets: LevelLoop;

  addToAll(source: Address, count: number, addend: number, target: Address): void;
  gather(source: Address, width: number, rows: Address, rowWidth: number, count: number, target: Address): void;
  gatherAscending(source: Address, width: number, rows: Address, count: number, target: Address): void;
  gatherLengths(offsets: Address, rows: Address, count: number, target: Address): void;
  gatherTexts(bytes: Address, offsets: Address, rows: Address, count: number, target: Address): void;
  spread(source: Address, width: number, nulls: Address, count: number, filler: number, target: Address): void;
  spreadOffsets(offsets: Address, nulls: Address, count: number, target: Address): void;

  int64ToInt32(source: Address, count: number, target: Address): Success;
  int64ToDoubles(source: Address, count: number, target: Address): Success;
  int64ToWide(source: Address, count: number, isSigned: boolean, target: Address): void;
  wideToInt64(source: Address, count: number, target: Address): Success;
  unsignedToInt64(source: Address, count: number, target: Address): void;
  floatsToDoubles(source: Address, count: number, target: Address): void;
  multiplyInt64(source: Address, count: number, factor: number, target: Address): Success;
  nanosToMicros(source: Address, count: number, target: Address): void;
  fromInt96(source: Address, count: number, target: Address): void;
  fromBigEndian(source: Address, offsets: Address, width: number, count: number, target: Address): Success;
  formatUuids(source: Address, count: number, offsets: Address, target: Address): void;
  formatTimes(source: Address, count: number, offsets: Address, target: Address): Success;

  placeInFilter(bytes: Address, offsets: Address, count: number, filterBytes: number, places: Address): void;
  addToFilter(places: Address, count: number, filter: Address): void;
  mayBeInFilter(places: Address, count: number, filter: Address): 0 | 1;

  int32ToInt64(source: Address, count: number, target: Address): void;
  doublesToInt64(source: Address, count: number, target: Address): void;
  encodePlainTexts(bytes: Address, offsets: Address, count: number, target: Address): void;
  packBits(source: Address, count: number, target: Address): void;
  encodeHybrid(source: Address, sourceWidth: number, count: number, width: number, target: Address): number;
  encodeDeltas(source: Address, sourceWidth: number, count: number, target: Address): number;
  listLengths(offsets: Address, count: number, target: Address): void;
  listUsedCodes(codes: Address, count: number, seen: Address, entryCount: number, target: Address): number;
  assignCodes(
    bytes: Address,
    offsets: Address,
    width: number,
    count: number,
    slots: Address,
    slotMask: number,
    maxCodes: number,
    codes: Address,
    firstRows: Address,
  ): number;
  findByteBounds(
    bytes: Address,
    offsets: Address,
    width: number,
    count: number,
    isSigned: boolean,
    rows: Address,
  ): void;
  findNumberBounds(source: Address, width: number, isFloating: boolean, count: number, target: Address): void;
}

type LevelLoop = (
  definitions: Address,
  repetitions: Address,
  count: number,
  depth: number,
  existsAt: number,
  definedAt: number,
  target: Address,
) => number;

let compiled: WebAssembly.Module | undefined;

export function kernelsIn(memory: WebAssembly.Memory): Kernels {
  compiled ??= new WebAssembly.Module(bytes);
  return new WebAssembly.Instance(compiled, { env: { memory } }).exports as Kernels;
}
