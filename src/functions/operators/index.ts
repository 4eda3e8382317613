export * from './access.js';
export * from './arithmetic.js';
export * from './comparison.js';
export * from './conditional.js';
export * from './logic.js';
export * from './planned.js';
export * from './struct-updates.js';
export * from './try-arithmetic.js';
