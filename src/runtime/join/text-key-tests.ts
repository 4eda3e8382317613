// The few text keys of a join's table, as a test that the scan of its probe rows can make.

import { NOT_FOUND, textsOf } from '../../columnar/text-set.js';
import { once } from '../../core/once.js';
import { isText } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import { type HashJoin, keepsUnmatchedProbeRows, probeKeysOf } from '../../physical/plan.js';
import type { RowTest } from '../../sources/format.js';
import { MAX_SIEVED_SIZE, TextSieve } from '../hashing/text-sieve.js';
import type { JoinTable } from './join-table.js';

export type TextKeyTest = Pick<RowTest, 'select' | 'texts'> & Readonly<{ column: Column }>;

/** A test lets through some rows that have no match. */
export function textKeyTestsOf(join: HashJoin, table: JoinTable): TextKeyTest[] {
  const [parts] = table.alternatives;
  if (join.alternatives || keepsUnmatchedProbeRows(join) || parts?.length !== 1) return [];
  const [{ lookup }] = parts;
  return probeKeysOf(join).flatMap((column, i): TextKeyTest[] => {
    const coding = 'codings' in lookup ? lookup.codings[i] : undefined;
    if (column.kind !== 'Column' || !isText(column.type) || coding?.kind !== 'entries' || coding.shared) return [];
    const { own } = coding;
    if (own.size > MAX_SIEVED_SIZE || own.nullCode !== NOT_FOUND) return [];
    const sieve = once(() => new TextSieve(own));
    const select: RowTest['select'] = ({ columns: [keys] }) =>
      keys.form === 'text' ? sieve().passing(keys) : undefined;
    return [{ column, texts: textsOf(own), select }];
  });
}
