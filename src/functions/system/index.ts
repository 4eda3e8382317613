export * from './aes.js';
export * from './digests.js';
export * from './session.js';
export { hash, xxhash64 } from './value-hashes.js';
