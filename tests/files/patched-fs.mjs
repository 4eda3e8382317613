// Lets a test watch or disturb what Hearth asks of the disk on the calling thread.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { onTestFinished } from 'vitest';

/** Until the test ends, `replacement` is called with the original function and then its arguments. */
export function patchFs(name, replacement) {
  const original = fs[name];
  fs[name] = (...args) => replacement(original, ...args);
  syncBuiltinESMExports();
  onTestFinished(() => {
    fs[name] = original;
    syncBuiltinESMExports();
  });
}

export const systemError = (code) => Object.assign(new Error(code), { code });
