// Writes a plan from past queries as SQL of today. Tables may have been renamed, dropped or shadowed since, and a file is
// read in many ways, so each spelling is analyzed and counts only if it gives the same scan.

import { parse } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CATALOG_NAME } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import { withoutSecrets } from '../../core/secrets.js';
import type { Settings } from '../../core/settings.js';
import { quoteIdentifier } from '../../core/types.js';
import { quoteString } from '../../core/value-text.js';
import { planKey } from '../../logical/canonical.js';
import { identifierSql } from '../../logical/expression-sql.js';
import type { Plan, View } from '../../logical/plan.js';
import { outputOf } from '../../logical/plan.js';
import type { Options } from '../../logical/syntax.js';
import type { TableSnapshot } from '../../logical/table.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import type { TableNamer } from '../../optimizer/cache/to-sql.js';
import { planSql } from '../../optimizer/cache/to-sql.js';
import { locationOf } from '../../sources/file-system.js';
import { isRemote } from '../../sources/paths.js';
import { isRepeatable } from '../definition.js';
import type { QueryRecord } from '../history.js';
import { viewsOf } from '../history.js';
import { sourcesOf } from '../sources.js';
import { answeredBy } from './choose.js';
import { recordsOf } from './prices.js';
import type { AdviceScope } from './scope.js';
import type { Proposal } from './uses.js';
import { holdsStates } from './uses.js';

type Spelling = NonNullable<ReturnType<TableNamer>>;

function optionsSql(options: Options): string {
  const items = Object.entries(options).map(([name, value]) => `${identifierSql(name)} ${quoteString(value)}`);
  return items.length > 0 ? ` WITH (${items.join(', ')})` : '';
}

/** The keys of a remote file are never shown, so it can be named only if those of the session reach it. */
function isReachable({ label, splits }: TableSnapshot, settings: Settings): boolean {
  const access = splits[0]?.file.access;
  return !isRemote(label) || isDeepStrictEqual(access, locationOf(label, {}, settings).access);
}

/** The shortest come first. */
function spellingsOf(leaf: Plan, view: View | undefined, scope: AdviceScope): Omit<Spelling, 'columnNames'>[] {
  const parts = view && scope.nameOf(view.origin);
  const table = leaf.kind === 'Scan' ? leaf.table : undefined;
  const { detect, ...options } = table?.givenOptions ?? {};
  if (parts) {
    const sql = parts.map(identifierSql).join('.');
    return [sql, sql + optionsSql(options)].map((text) => ({ sql: text, name: parts.at(-1)! }));
  }
  if (!table || view?.name.startsWith(`${CATALOG_NAME}.`) || !isReachable(table, scope.settings)) return [];
  const { label, format } = table;
  const { format: named, ...others } = options;
  const texts =
    detect === undefined && named === undefined
      ? [`${format}.${quoteIdentifier(label)}${optionsSql(options)}`]
      : [
          quoteString(label) + optionsSql(others),
          `${format}.${quoteIdentifier(label)}${optionsSql(others)}`,
          quoteString(label) + optionsSql({ ...table.givenOptions, format }),
        ];
  return texts.map((sql) => ({ sql, name: parse(label).name.replace(/\W+/g, '_') || 'file' }));
}

async function spellingOf(leaf: Plan, view: View | undefined, scope: AdviceScope): Promise<Spelling | undefined> {
  for (const spelling of spellingsOf(leaf, view, scope)) {
    const analyzed = await scope.analyze(`SELECT * FROM ${spelling.sql}`).catch(() => undefined);
    const found = analyzed && selectBlockOf(scope.cache.match(analyzed, scope.settings).normalized).leaves[0];
    if (found && planKey(found) === planKey(leaf))
      return { ...spelling, columnNames: outputOf(leaf.kind === 'Scan' ? found : analyzed).map(({ name }) => name) };
  }
  return undefined;
}

/** `sql` is a query, `tables` are the names of what it reads, and `records` are the past queries that it answers. */
export type Written = Readonly<{ sql: string; tables: readonly string[]; records: readonly QueryRecord[] }>;

/** Undefined if no SQL that can be shown gives the plan. */
export async function writeProposal(proposal: Proposal, scope: AdviceScope): Promise<Written | undefined> {
  const records = recordsOf(proposal);
  const views = viewsOf(records);
  const spellings = new Map<string, Spelling>();
  for (const leaf of sourcesOf(proposal.plan).values()) {
    if (leaf.kind !== 'Scan' && leaf.kind !== 'InMemoryRelation') continue;
    const view = views.find(({ inputs: [input] }) => input.inputs.length === 0 && planKey(input) === planKey(leaf));
    const spelling = await spellingOf(leaf, view, scope);
    if (!spelling) return undefined;
    spellings.set(planKey(leaf), spelling);
  }
  const sql = sqlOf(proposal.plan, (leaf) => spellings.get(planKey(leaf)));
  const analyzed = sql === undefined ? undefined : await scope.analyze(sql).catch(() => undefined);
  if (!analyzed || !isRepeatable(analyzed)) return undefined;
  const answered = answeredBy(scope.cache.match(analyzed, scope.settings).normalized, records);
  const tables = [...spellings.values()].map(({ name }) => name);
  return answered.size > 1 ? { sql: sql!, tables, records: [...answered] } : undefined;
}

/** Undefined for a plan that has no SQL, or whose SQL would be shown with a part masked. */
export function sqlOf(plan: Plan, nameTable: TableNamer): string | undefined {
  if (holdsStates(plan)) return undefined;
  try {
    const sql = planSql(plan, nameTable);
    return withoutSecrets(sql) === sql ? sql : undefined;
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}
