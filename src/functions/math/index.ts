export * from './bits.js';
export * from './random.js';
export * from './real.js';
export * from './rounding.js';
export * from './whole.js';
