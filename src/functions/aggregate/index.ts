export * from './basic.js';
export * from './logical.js';
export * from './moments.js';
export * from './selection.js';
