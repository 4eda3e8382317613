// What a statement is called in the log: its SQL, or words for a call that has none. Either may hold secrets.

import type { FrameQuery } from '../logical/frame-syntax.js';
import type { Statement } from '../logical/statement.js';
import type { QualifiedName } from '../logical/syntax.js';

export type Subject = Readonly<{ sql?: string; description?: string }>;

const MAX_FRAMES = 1000;

/** The frames at the bottom of a DataFrame. Those in its subqueries are left out, since finding them takes long. */
function leavesOf(root: FrameQuery): FrameQuery[] {
  const frames = new Set([root]);
  for (const { inputs } of frames) if (frames.size < MAX_FRAMES) for (const input of inputs) frames.add(input);
  return [...frames].filter(({ inputs }) => inputs.length === 0);
}

/** A frame that is built on `session.sql` has that text, and a description which says that there is more to it. */
export function subjectOfFrame(frame: FrameQuery, action?: string): Subject {
  if (frame.source && !action) return { sql: frame.source.sql };
  const leaves = leavesOf(frame);
  const sql = leaves.find(({ source }) => source)?.source?.sql;
  const tables = leaves.flatMap(({ step, source }) => (step.kind === 'Table' && !source ? step.name.join('.') : []));
  const origin = tables.length > 0 ? ` from ${[...new Set(tables)].join(', ')}` : '';
  return { sql, description: `${action ?? 'DataFrame'}${origin}` };
}

export function subjectOfWrite(
  frame: FrameQuery,
  target: Readonly<{ path: string } | { name: QualifiedName }>,
): Subject {
  return subjectOfFrame(frame, `Write to ${'path' in target ? target.path : target.name.join('.')} of a DataFrame`);
}

export const subjectOfInsert = (table: string): Subject => ({ description: `Insert into ${table}` });

export function subjectOf(statement: Statement | string): Subject {
  if (typeof statement === 'string') return { sql: statement };
  if (statement.kind === 'Query' && statement.query.kind === 'Frame') return subjectOfFrame(statement.query);
  if (statement.kind === 'Explain') return { description: 'Explain of a DataFrame' };
  const key = 'key' in statement ? statement.key : undefined;
  const name = 'name' in statement && typeof statement.name === 'object' ? statement.name.parts.join('.') : key;
  return { description: name ? `${statement.kind} ${name}` : statement.kind };
}
