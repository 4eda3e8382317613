// A statement as a row of the Storage page, and a plan as a tree.
import { durationText, plural } from '../core/quantities.js';
import { type Html, html } from './html.js';
import type { CacheOutcome, PlanNode, StatementSnapshot, UseSnapshot } from './snapshot.js';

type Tone = 'good' | 'bad' | 'error' | 'busy' | 'plain';

const MAX_SUMMARY_LENGTH = 300;

/** A row is marked with the first of these that it has. */
const TONES: Record<CacheOutcome | 'cached', Tone> = {
  'fill failed': 'error',
  filled: 'plain',
  refreshed: 'good',
  'partial hit': 'good',
  hit: 'good',
  cached: 'plain',
};

function planNode({ name, details, outcome, children }: PlanNode): Html {
  const mark = outcome !== undefined && html`<em>${outcome === 'hit' ? 'cache hit' : outcome}</em> `;
  return html`<li><div class="node ${outcome ? TONES[outcome] : ''}"><b>${name}</b> ${mark}<code>${details}</code></div>${children.length > 0 && planTree(children)}</li>`;
}

export const planTree = (nodes: readonly PlanNode[]): Html => html`<ul class="tree">${nodes.map(planNode)}</ul>`;

function markOf({ status, uses, misses, isQuery }: StatementSnapshot): [text: string, tone: Tone] {
  if (status === 'running') return [status, 'busy'];
  if (status === 'failed') return [status, 'error'];
  if (status === 'cancelled') return [status, 'bad'];
  for (const [outcome, tone] of Object.entries(TONES)) {
    const names = uses.filter((use) => use.outcome === outcome).map(({ name }) => name);
    if (names.length > 0) return [`${outcome} · ${names.join(', ')}`, tone];
  }
  if (misses.some(({ isNearMiss }) => isNearMiss)) return ['near miss', 'bad'];
  return [isQuery ? 'no cache' : '', 'plain'];
}

const note = (tone: Tone, text: Html | string) => html`<p class="note ${tone}">${text}</p>`;

function useNote({ name, outcome, workMs, error = '' }: UseSnapshot): Html {
  const time = workMs > 0 ? `, in ${durationText(workMs)}` : '';
  const sentences: Record<CacheOutcome, string> = {
    hit: 'was read.',
    'partial hit': `was read, and its missing partitions were computed${time}.`,
    refreshed: `was brought up to date${time}.`,
    filled: `had no rows, so they were computed${time}.`,
    'fill failed': `could not be filled. ${error}`,
  };
  return note(TONES[outcome], html`<b>${name}</b> ${sentences[outcome]}`);
}

export function statementRow(statement: StatementSnapshot): Html {
  const { id, sql, description, error, startedAt, elapsedMs, rowCount, uses, misses, plan } = statement;
  const [mark, tone] = markOf(statement);
  const texts = [description, sql].filter((text) => text !== undefined);
  const notes = [
    error !== undefined && note('error', error),
    uses.map(useNote),
    misses.map(({ name, reason }) => note('bad', html`<b>${name}</b> was not used. ${reason}`)),
  ];
  return html`<details id="statement-${id}" class="statement" data-gone="No longer updated">
    <summary>
      <time>${new Date(startedAt).toTimeString().slice(0, 8)}</time>
      <code>${texts.join(': ').slice(0, MAX_SUMMARY_LENGTH)}</code>
      <span class="outcome ${tone}">${mark}</span>
      <span class="rows">${rowCount !== undefined && plural(rowCount, 'row')}</span>
      <span class="elapsed">${durationText(elapsedMs)}</span>
    </summary>
    <div>
      <pre>${texts.join(':\n')}</pre>
      <div class="notes">${notes}</div>${plan.length > 0 && planTree(plan)}</div>
  </details>`;
}
