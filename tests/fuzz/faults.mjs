import { SqlError } from '../../dist/index.js';

/** What is wrong with the way `work` ended, if anything: it may succeed, or fail with an error that is meant for users. */
export async function faultOf(work) {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof SqlError && error.condition !== 'INTERNAL_ERROR') return undefined;
    return String(error.cause?.stack ?? error.cause ?? error.stack)
      .split('\n')
      .slice(0, 4)
      .join(' ');
  }
}
