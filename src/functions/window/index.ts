export * from './offsets.js';
export * from './ranking.js';
