// What the client must know of a statement. The cluster gets the text as it was written, so its dialect decides.

import { quotedName } from '../../analyzer/scope.js';
import { SqlError, unsupported } from '../../core/errors.js';
import { quoteString } from '../../core/value-text.js';
import type { Statement } from '../../logical/statement.js';
import { parseStatement } from '../../parser/parse.js';

/** Starts the names of the temporary views that the client makes for itself. */
export const HIDDEN_VIEW_PREFIX = 'hearth_pinned_';

/** Gives undefined if Hearth cannot parse the statement, which Spark may still understand. */
export function tryParse(sql: string, params: object | undefined): Statement | undefined {
  try {
    return parseStatement(sql, params);
  } catch (error) {
    if (error instanceof SqlError || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The name whose meaning a statement may change by making or dropping a temporary view. */
export function reboundName(statement: Statement | undefined): string | undefined {
  switch (statement?.kind) {
    case 'CreateView':
    case 'CreateTable':
      return statement.temporary ? statement.name.parts[0] : undefined;
    case 'Drop':
      return statement.objectKind === 'view' ? statement.name.parts[0] : undefined;
    default:
      return undefined;
  }
}

/** Spells as SQL the statements that `session.catalog` and `session.conf` build. */
export function sqlOf(statement: Statement): string {
  switch (statement.kind) {
    case 'Cache': {
      const level = statement.options.storagelevel;
      return `CACHE LAZY TABLE ${quotedName(statement.name.parts)}${level ? ` OPTIONS ('storageLevel' ${quoteString(level)})` : ''}`;
    }
    case 'Uncache':
      return `UNCACHE TABLE ${quotedName(statement.name.parts)}`;
    case 'Set':
      return 'SET';
    case 'ShowCurrentDatabase':
      return 'SHOW CURRENT NAMESPACE';
    case 'Use':
      return `USE ${quotedName(statement.name.parts)}`;
    case 'ClearCache':
      return 'CLEAR CACHE';
    case 'Refresh':
      return `REFRESH TABLE ${quotedName(statement.name!.parts)}`;
    default:
      throw unsupported(`On a cluster, ${statement.kind} through session.catalog`);
  }
}
