export * from './basic.js';
export * from './like.js';
export * from './regexp.js';
export * from './searching.js';
export * from './trimming.js';
export * from './words.js';
