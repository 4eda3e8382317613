import { fileURLToPath } from 'node:url';
import type * as Arrow from 'apache-arrow';
import { lazyRequire } from '../core/lazy-require.js';

let load: (() => typeof Arrow) | undefined;

/** Arrow's ES module, as users import it. Its CommonJS build has other classes, whose tables the module writes wrongly. */
export const arrow = () => (load ??= lazyRequire<typeof Arrow>(fileURLToPath(import.meta.resolve('apache-arrow'))))();
