export * from './approximate-percentiles.js';
export { avg, count, extremes, meanOfDecimals, mergeCounts, mergeSums, regrCount, sum } from './basic.js';
export {
  bitmapBitPosition,
  bitmapBucketNumber,
  bitmapCombinations,
  bitmapConstructAgg,
  bitmapCount,
  bitmapMark,
  bitmapOfMarks,
} from './bitmaps.js';
export * from './collections.js';
export * from './derived.js';
export * from './distinct-estimate.js';
export * from './histogram-numeric.js';
export * from './listagg.js';
export * from './logical.js';
export * from './mode.js';
export * from './moments.js';
export * from './percentiles.js';
export { mergeRegisters, registers } from './registers.js';
export * from './selection.js';
export { valueCounts } from './value-counts.js';
