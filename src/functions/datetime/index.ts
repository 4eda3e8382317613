export * from './clock.js';
export * from './fields.js';
