export * from './encodings.js';
export * from './numbers.js';
export * from './url.js';
