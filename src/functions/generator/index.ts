export * from './explode.js';
export * from './tuples.js';
