// In Postgres and DuckDB "a b" is a column. In Spark it is a string, so such a query runs and gives a surprising answer.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { nodesIn, type SyntaxNode } from '../logical/syntax.js';
import { parseStatement } from '../parser/parse.js';
import type { Inspector } from './inspector.js';

/** A statement that does not parse has no hint, and the name of a CTE is no table. */
function noneIfInvalid(error: unknown): never[] {
  if (error instanceof SqlError) return [];
  throw error;
}

/** The names of columns that one node of a statement brings in. */
async function namesFrom(node: SyntaxNode, sql: string, inspector: Inspector): Promise<readonly string[]> {
  // In `"kind" AS kind` the string is meant as one.
  if (node.kind === 'Alias') return node.term.kind === 'Literal' && node.term.value === node.name ? [] : [node.name];
  if (node.kind === 'Aliased') return node.columns ?? [];
  if (node.kind !== 'Table' || !node.span) return [];
  const fields = await inspector.schemaOf(`FROM ${sql.slice(node.span.start, node.span.end)}`).catch(noneIfInvalid);
  return fields.map(({ name }) => name);
}

async function quotedColumnsIn(sql: string, inspector: Inspector): Promise<string[]> {
  const statement = parseStatement(sql);
  const nodes = nodesIn([statement]);
  const strings = nodes.flatMap((node) =>
    node.kind === 'Literal' && node.span && sql[node.span.start] === '"' ? [node.value as string] : [],
  );
  if (strings.length === 0) return [];
  if (statement.kind === 'Update' || statement.kind === 'Delete' || statement.kind === 'Merge')
    nodes.push({ kind: 'Table', name: statement.name.parts, span: statement.name.span });
  const names = (await Promise.all(nodes.map((node) => namesFrom(node, sql, inspector)))).flat();
  return strings.filter((text) => names.some((name) => sameName(name, text)));
}

export async function doubleQuoteHint(sql: string, inspector: Inspector): Promise<string | undefined> {
  const [name] = sql.includes('"') ? await quotedColumnsIn(sql, inspector).catch(noneIfInvalid) : [];
  return name && `"${name}" is a string. For the column, write \`${name.replaceAll('`', '``')}\`.`;
}
