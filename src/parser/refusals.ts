// Spark's statements that Hearth lacks, so that they are refused by name and not as syntax errors.
import type { IToken } from 'chevrotain';
import { unsupported } from '../core/errors.js';
import { spanOfToken } from './tokens.js';

/** Patterns see the first words of a statement, in upper case. Without a feature, what they match names it. */
const REFUSED: readonly (readonly [start: RegExp, feature?: string])[] = [
  [/^(CALL|GRANT|REVOKE|COMMIT|ROLLBACK|START TRANSACTION|LOCK|UNLOCK|EXPORT TABLE|IMPORT TABLE|DFS)\b/],
  [/^(RESTORE|CONVERT TO DELTA|GENERATE|REORG TABLE|FSCK)\b/, "Changing a Delta Lake table's log"],
  [/^CREATE .*\b(SHALLOW|DEEP) CLONE\b/, "Delta Lake's CLONE"],
  [/^ALTER TABLE .*\bSET FILEFORMAT\b/, 'SET FILEFORMAT'],
  [/^REPLACE TABLE\b/, 'REPLACE TABLE, for which there is CREATE OR REPLACE TABLE,'],
  [/^(ADD|LIST) (JAR|FILE|ARCHIVE)S?\b/],
  [/^(CREATE|DROP|ALTER|SHOW) (INDEX|INDEXES|ROLE|ROLES|PROCEDURE|PROCEDURES|LOCKS|GRANT)\b/],
  [/^(\w+ : )?BEGIN\b/, 'SQL scripting (BEGIN ... END)'],
  [/^CREATE (OR (REPLACE|REFRESH) )?(STREAMING TABLE|FLOW)\b/, 'Streaming'],
  [/^CREATE (OR (REPLACE|REFRESH) )?MATERIALIZED VIEW\b/, 'CREATE MATERIALIZED VIEW, for which there is CACHE TABLE,'],
  [/^(CREATE|DROP) TEMPORARY MACRO\b/],
];

export function refuseUnsupported(tokens: readonly IToken[]): void {
  const start = tokens
    .slice(0, 12)
    .map(({ image }) => image.toUpperCase())
    .join(' ');
  for (const [pattern, feature] of REFUSED) {
    const match = pattern.exec(start);
    if (match) throw unsupported(feature ?? match[0], spanOfToken(tokens[0]));
  }
}
