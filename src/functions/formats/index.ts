export * from './csv.js';
export * from './encodings.js';
export * from './json.js';
export * from './json-paths.js';
export * from './numbers.js';
export * from './url.js';
