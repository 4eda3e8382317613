export * from './arrays.js';
export * from './constructors.js';
export * from './lookups.js';
export * from './maps.js';
