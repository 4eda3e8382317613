// The ways to name an earlier version of a Delta Lake table. Each becomes the option `versionAsOf` or `timestampAsOf`.

import type { Inputs } from '../analyzer/analyze.js';
import { rootContext } from '../analyzer/analyze.js';
import { constantIn } from '../analyzer/context.js';
import { resolveConstant } from '../analyzer/expressions.js';
import type { Span } from '../core/errors.js';
import { SqlError } from '../core/errors.js';
import { UTC } from '../core/time-zone.js';
import type { DataType } from '../core/types.js';
import { isDatetime, isIntegral } from '../core/types.js';
import { formatValue } from '../core/value-text.js';
import type { AsOf, Options } from '../logical/syntax.js';

export const travelsInTime = (options: Options) =>
  options.versionasof !== undefined || options.timestampasof !== undefined;

export const noTimeTravel = (name: string, span?: Span) =>
  new SqlError(
    'UNSUPPORTED_FEATURE.TIME_TRAVEL',
    `Only a Delta Lake table in files of its own has earlier versions to read, and \`${name}\` is none.`,
    span,
  );

/** For `VERSION AS OF` and `TIMESTAMP AS OF`. */
export function asOfOptions({ kind, term }: AsOf, inputs: Inputs): Options {
  const context = rootContext(inputs);
  const expr = resolveConstant(term, context);
  const isFitting = (type: DataType) => type.kind === 'string' || (kind === 'version' ? isIntegral : isDatetime)(type);
  const value = expr && isFitting(expr.type) ? constantIn(context, expr) : null;
  if (!expr || value === null)
    throw new SqlError(
      kind === 'version' ? 'INVALID_TIME_TRAVEL_SPEC' : 'INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT',
      `AS OF takes a constant ${kind === 'version' ? 'whole number' : 'date or time'}.`,
      term.span,
    );
  const text = formatValue(value, expr.type, UTC);
  if (kind === 'version') return { versionasof: text };
  return { timestampasof: expr.type.kind === 'timestamp' ? `${text}Z` : text };
}

/** Takes apart a path that ends like `@v12` or `@20250314093000000`. */
export function versionedPathOf(path: string): Options | undefined {
  const [, table, version, time] = /^(.+)@(?:[vV](\d+)|(\d{17}))$/s.exec(path) ?? [];
  if (version) return { path: table, versionasof: version };
  if (!time) return undefined;
  return { path: table, timestampasof: time.replace(/(.{4})(..)(..)(..)(..)(..)/, '$1-$2-$3 $4:$5:$6.') };
}
