export * from './basic.js';
export * from './bitmaps.js';
export * from './derived.js';
export * from './frequencies.js';
export * from './listagg.js';
export * from './logical.js';
export * from './moments.js';
export { approxPercentile, median, orderedPercentiles, percentile } from './percentiles.js';
export * from './selection.js';
