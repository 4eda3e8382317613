export * from './aes.js';
export * from './hashes.js';
export * from './session.js';
