export * from './cast.js';
export * from './shorthands.js';
