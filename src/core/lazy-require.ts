// Loads code on first use, in such a way that a load which fails for want of file descriptors can succeed later.
//
// Node remembers a failed `import()`, a module whose top level threw, and a package.json that it could not open. So code
// is loaded with `require`, which forgets a file that it failed to read and holds one descriptor at a time, and only
// after checking that descriptors are free. For the same reason no module loads a CommonJS package at its top level.
import { closeSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { devNull } from 'node:os';
import { missingFromInstall, SqlError } from './errors.js';

/** One would do, but other threads may open files meanwhile. */
const SPARE_DESCRIPTORS = 8;

const isOutOfDescriptors = (error: unknown) => /^E[MN]FILE$/.test((error as NodeJS.ErrnoException).code ?? '');

function assertSpareDescriptors(): void {
  const descriptors: number[] = [];
  try {
    while (descriptors.length < SPARE_DESCRIPTORS) descriptors.push(openSync(devNull, 'r'));
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}

const loadFailure = (what: string, cause: unknown) =>
  isOutOfDescriptors(cause)
    ? new SqlError(
        'LIMIT_EXCEEDED.OPEN_FILES',
        `Hearth cannot load ${what}, because too many files are open (EMFILE). Try again when some are closed.`,
        undefined,
        { cause },
      )
    : missingFromInstall(what, cause);

/** A package that loads on first use, for synchronous code. Loading them all would double the start-up time. */
export function lazyRequire<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => {
    if (loaded) return loaded;
    try {
      assertSpareDescriptors();
      loaded = createRequire(import.meta.url)(name) as T;
      return loaded;
    } catch (error) {
      throw loadFailure(`the package ${name}`, error);
    }
  };
}

const modules = new Map<string, unknown>();

/** scripts/build.mjs turns every `import()` in the source into a call of this. */
export async function importLazily(specifier: string): Promise<unknown> {
  if (modules.has(specifier)) return modules.get(specifier);
  try {
    assertSpareDescriptors();
    // Some hosts turn off the loading of ES modules by `require`.
    const canRequire = (process.features as { require_module?: boolean }).require_module;
    const module = canRequire ? createRequire(import.meta.url)(specifier) : await import(specifier);
    modules.set(specifier, module);
    return module;
  } catch (error) {
    throw loadFailure(`its module ${specifier}`, error);
  }
}
