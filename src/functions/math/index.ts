export * from './random.js';
export * from './real.js';
export * from './rounding.js';
