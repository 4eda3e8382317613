// The variables of Spark's shell, which are replaced in a statement's text before it is parsed.
import type { Settings } from '../core/settings.js';

const REFERENCE = /\$\{(?:(hivevar|hiveconf|sparkconf|spark|env):)?([^\s{}]+)\}/g;

/** SET wins over the command line. A name without a value stays as it is written. */
export function substituted(text: string, variables: ReadonlyMap<string, string>, settings: Settings): string {
  const setting = (name: string) => settings.explicit.get(name);
  if (setting('spark.sql.variable.substitute')?.toLowerCase() === 'false') return text;
  const lookUp = (scope: string | undefined, name: string) =>
    scope === 'env'
      ? Object.hasOwn(process.env, name)
        ? process.env[name]
        : undefined
      : (setting(`${scope ?? 'hivevar'}:${name}`) ?? setting(name) ?? variables.get(name) ?? settings.text(name));
  const expand = (source: string, within: readonly string[]): string =>
    source.replace(REFERENCE, (reference, scope, name) => {
      if (within.includes(reference)) throw new Error(`The variable ${reference} is defined by itself.`);
      const value = lookUp(scope, name);
      return value === undefined ? reference : expand(value, [...within, reference]);
    });
  return expand(text, []);
}
