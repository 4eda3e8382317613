// What to cache and what to drop, from a session's measured history.

import { identifierSql } from '../../logical/expression-sql.js';
import type { TableNamer } from '../../optimizer/cache/to-sql.js';
import { unusedName } from '../../optimizer/cache/to-sql.js';
import type { Choice } from './choose.js';
import { chooseEntries, estimatedBytesOf } from './choose.js';
import { entryAdvice } from './entry-advice.js';
import { netMsOf } from './prices.js';
import type { Advice, AdviceScope } from './scope.js';
import type { Written } from './statements.js';
import { sqlOf, writeProposal } from './statements.js';

const KEPT = {
  rollup: 'This keeps groups from which all of them can be computed, also with other parameters and dates',
  rows: 'This keeps only the rows and columns that they need',
  result: 'They all compute the same result, so this keeps it',
};

function cacheAdvice(
  choice: Choice,
  { sql, tables, records }: Written,
  names: Set<string>,
  scope: AdviceScope,
): Advice {
  const { kind, price } = choice;
  const estimatedBytes = estimatedBytesOf(choice);
  const fits = estimatedBytes < scope.pool.budgetBytes / 2;
  const name = unusedName(`${tables[0] ?? 'query'}_${kind === 'rollup' ? kind : 'cache'}`, names);
  const options = fits ? '' : " OPTIONS ('storageLevel' 'MEMORY_AND_DISK_SER')";
  const sentences = [
    `${records.length} queries ${tables.length > 1 ? 'joined' : 'read'} ${tables.join(', ') || 'generated rows'}`,
    fits ? KEPT[kind] : `${KEPT[kind]}, compressed, since it is large for the memory`,
  ];
  if (price.refreshCount > 0)
    sentences.push(
      `The saving is net of about ${Math.ceil(price.refreshMs)} ms for following the changes between them`,
    );
  return {
    action: 'CACHE',
    statement: `CACHE TABLE ${identifierSql(name)}${options} AS ${sql}`,
    uses: records.length,
    savedMs: netMsOf(price),
    estimatedBytes,
    reason: `${sentences.join('. ')}.`,
  };
}

const anyName: TableNamer = (leaf) =>
  leaf.kind === 'Scan' || leaf.kind === 'InMemoryRelation' ? { sql: 't', name: 't' } : undefined;

/** Best first. */
export async function adviceFor(scope: AdviceScope): Promise<Advice[]> {
  const { cache, settings, history } = scope;
  const names = scope.takenNames();
  const advice = cache.entries.flatMap((entry) => entryAdvice(entry, scope));
  const accepts = ({ price, plan }: Choice) => netMsOf(price) > 0 && sqlOf(plan, anyName) !== undefined;
  for (const choice of chooseEntries(history, { cache, settings, accepts })) {
    const written = await writeProposal(choice, scope);
    if (written) advice.push(cacheAdvice(choice, written, names, scope));
  }
  return advice.sort((a, b) => b.savedMs - a.savedMs);
}
