// What Spark cannot do, though a Hearth server can. It is refused by name, since Spark would give a puzzling syntax error, or ignore it.
import { type Span, SqlError } from '../../core/errors.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { Statement } from '../../logical/statement.js';
import { type Query, tablesIn } from '../../logical/syntax.js';

export const localOnly = (feature: string, hint = '', span?: Span) =>
  new SqlError(
    'UNSUPPORTED_FEATURE.LOCAL_ONLY',
    `${feature} needs the local engine, and this session runs on a cluster.${hint && ` ${hint}`}`,
    span,
  );

export function assertClusterSetting(key = ''): void {
  if (key.toLowerCase().startsWith('hearth.')) throw localOnly(`The setting ${key}`);
}

export function assertClusterFrame(frame: FrameQuery): void {
  if (frame.source) assertClusterQuery(frame);
  else if (frame.step.kind === 'Table' && frame.step.options?.detect?.toLowerCase() === 'true')
    throw localOnly('The option `detect`');
}

function assertClusterQuery(query: Query): void {
  const path = tablesIn(query).find(({ isPath }) => isPath);
  if (path)
    throw localOnly(
      "Reading a file by FROM 'path'",
      'Write parquet.`path`, or CREATE TEMPORARY VIEW ... USING.',
      path.span,
    );
}

export function assertClusterStatement(statement: Statement): void {
  if ('query' in statement && statement.query) assertClusterQuery(statement.query);
  if ('body' in statement && statement.body) assertClusterQuery(statement.body.query);
  switch (statement.kind) {
    case 'ShowCache':
      throw localOnly('SHOW CACHE', "See the Storage tab of Spark's own page.");
    case 'ShowCacheAdvice':
      throw localOnly('The cache advisor (SHOW CACHE ADVICE)');
    case 'ExplainCache':
      throw localOnly('EXPLAIN CACHE', 'EXPLAIN shows which caches a query reads.');
    case 'Copy':
      throw localOnly('COPY', 'Use INSERT OVERWRITE DIRECTORY.');
    case 'Explain':
      if (statement.mode === 'analyze') throw localOnly('EXPLAIN ANALYZE');
      assertClusterStatement(statement.statement);
      break;
    case 'Cache':
      if (statement.options.refresh !== undefined) throw localOnly("The cache option 'refresh'");
      break;
    case 'CreateTable':
      if (statement.format?.toLowerCase() === 'spark') throw localOnly('The `spark` source');
      break;
    case 'Set':
      assertClusterSetting(statement.key);
  }
}
