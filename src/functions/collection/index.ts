export * from './arrays.js';
export * from './constructors.js';
export * from './higher-order.js';
export { lastWinTwins } from './last-key-wins.js';
export * from './lookups.js';
export * from './maps.js';
export * from './sequence.js';
