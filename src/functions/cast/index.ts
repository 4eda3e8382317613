export * from './cast.js';
export { fit } from './lengths.js';
export * from './shorthands.js';
