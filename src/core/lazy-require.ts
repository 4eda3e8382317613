import { createRequire } from 'node:module';
import { missingFromInstall } from './errors.js';

/** A package that loads on first use, for synchronous code. Loading them all would double the start-up time. */
export function lazyRequire<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => {
    try {
      return (loaded ??= createRequire(import.meta.url)(name) as T);
    } catch (error) {
      throw missingFromInstall(`the package ${name}`, error);
    }
  };
}
