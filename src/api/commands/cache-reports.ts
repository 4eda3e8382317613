// EXPLAIN CACHE and SHOW CACHE ADVICE.
import { unsupported } from '../../core/errors.js';
import type { Command } from './output.js';

export const explainCache: Command<'ExplainCache'> = () => Promise.reject<undefined>(unsupported('EXPLAIN CACHE'));
export const showCacheAdvice: Command<'ShowCacheAdvice'> = () =>
  Promise.reject<undefined>(unsupported('SHOW CACHE ADVICE'));
