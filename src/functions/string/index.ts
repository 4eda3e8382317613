export * from './basic.js';
export * from './like.js';
