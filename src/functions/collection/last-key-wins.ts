// With `spark.sql.mapKeyDedupPolicy` set to LAST_WIN, the analyzer calls a twin of each function that builds a map. The
// twin has a name of its own, so a plan made under one policy never matches a cache made under the other.
import type { BoundCall, ScalarFunction, ScalarOverload } from '../definition.js';
import { strToMap } from '../string/regexp.js';
import { map, mapFromArrays, mapFromEntries } from './constructors.js';
import { transformKeys } from './higher-order.js';
import { mapConcat } from './maps.js';

export const lastWinName = (name: string) => `${name}#last_win`;

/** The code for vectors stays as it is, since it leaves rows with a repeated key to the exact tier. */
function withLastKeyWinning(overload: ScalarOverload): ScalarOverload {
  const { bind, bindLazy } = overload;
  const lenient = (call: BoundCall) => ({ ...call, lastKeyWins: true });
  return {
    ...overload,
    bind: bind && ((call) => bind(lenient(call))),
    bindLazy: bindLazy && ((call, ...rest) => bindLazy(lenient(call), ...rest)),
  };
}

export const lastWinTwins = [map, mapFromArrays, mapFromEntries, mapConcat, transformKeys, strToMap].map(
  ({ doc, examples, aliases, ...definition }): ScalarFunction => ({
    ...definition,
    name: lastWinName(definition.name),
    overloads: definition.overloads.map(withLastKeyWinning),
  }),
);
