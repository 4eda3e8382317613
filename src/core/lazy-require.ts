import { createRequire } from 'node:module';

/** A package that loads on first use, for synchronous code. Loading them all would double the start-up time. */
export function lazyRequire<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => (loaded ??= createRequire(import.meta.url)(name) as T);
}
