// A snapshot as the sections of the Storage page. Elements that come and go have ids, by which updates find them.
// One that a reader still has open stays on the page, and then shows its `data-gone`.
import { createHash } from 'node:crypto';
import { bytesText, countText, durationText, plural } from '../core/quantities.js';
import { type Html, html } from './html.js';
import type { AdviceSnapshot, EntrySnapshot, Place, StorageSnapshot } from './snapshot.js';
import { planTree, statementRow } from './statement-rows.js';

/** The places where a partition can be, from the quickest to read to the slowest. */
const PLACE_NAMES: Record<Place, string> = {
  memory: 'Memory',
  both: 'Memory and disk',
  disk: 'Disk',
  missing: 'Not cached',
};
const PLACES = Object.keys(PLACE_NAMES) as Place[];
const MAX_CELLS = 512;

const sum = <T>(items: readonly T[], measure: (item: T) => number) =>
  items.reduce((total, item) => total + measure(item), 0);

const figure = (label: string, value: string, tone = '') =>
  html`<div><dt>${label}</dt><dd class="${tone}">${value}</dd></div>`;
const sizeFigure = (label: string, byteCount: number) =>
  figure(label, bytesText(byteCount), byteCount > 0 ? '' : 'none');
const savedFigure = (savedMs: number) => figure('Time saved', durationText(savedMs), savedMs >= 1 ? 'good' : 'none');
const evictionsFigure = (count: number) => figure('Evictions', countText(count), count > 0 ? 'bad' : 'none');

const legendItem = (kind: string, label: string, value = '') =>
  html`<li><i class="${kind}"></i>${label}${value !== '' && html` <b>${value}</b>`}</li>`;

const segment = (kind: string, byteCount: number, budgetBytes: number) =>
  byteCount > 0 && html`<i id="bar-${kind}" class="${kind}" style="width:${(100 * byteCount) / budgetBytes}%"></i>`;

const offHeapBar = ({ usedBytes, budgetBytes }: StorageSnapshot['offHeap']) =>
  html`<div id="off-heap">
    <p>Off-heap <b>${bytesText(usedBytes)}</b> of ${bytesText(budgetBytes)}</p>
    <div class="bar">${segment('off-heap', usedBytes, Math.max(usedBytes, budgetBytes))}</div>
  </div>`;

function overview({ storePath, memory, offHeap, totals, entries }: StorageSnapshot): Html {
  const { budgetBytes, cacheBytes, executionBytes } = memory;
  const usedBytes = cacheBytes + executionBytes;
  const diskBytes = sum(entries, (entry) => entry.diskBytes);
  return html`<section class="card overview">
    <div>
      <div class="heading"><h2>Memory</h2><span>${storePath ?? 'Temporary store'}</span></div>
      <p class="used"><b>${bytesText(usedBytes)}</b> of ${bytesText(budgetBytes)}</p>
      <div class="bar">${segment('memory', cacheBytes, budgetBytes)}${segment('execution', executionBytes, budgetBytes)}</div>
      <ul class="legend">
        ${legendItem('memory', 'Cache', bytesText(cacheBytes))}
        ${legendItem('execution', 'Execution', bytesText(executionBytes))}
        ${legendItem('free', 'Free', bytesText(Math.max(0, budgetBytes - usedBytes)))}
      </ul>${offHeap.budgetBytes + offHeap.usedBytes > 0 && offHeapBar(offHeap)}</div>
    <dl>
      ${figure('Hits', countText(totals.hits))}
      ${savedFigure(totals.savedMs)}
      ${sizeFigure('On disk', diskBytes)}
      ${evictionsFigure(totals.evictions)}
    </dl>
  </section>`;
}

/** Where there are too many partitions to draw, a cell stands for several and shows the worst place among them. */
function partitionMap(partitions: readonly Place[]): Html {
  const step = Math.ceil(partitions.length / MAX_CELLS);
  const cells = Array.from({ length: Math.ceil(partitions.length / step) }, (_, i) => {
    const group = partitions.slice(i * step, (i + 1) * step);
    const place = PLACES.findLast((candidate) => group.includes(candidate))!;
    const label =
      group.length > 1 ? `Partitions ${i * step} to ${i * step + group.length - 1}` : `Partition ${i * step}`;
    return html`<i class="${place}" title="${label}: ${PLACE_NAMES[place]}"></i>`;
  });
  const counts = PLACES.map((place) => [place, sum(partitions, (other) => Number(other === place))] as const);
  const description = counts.flatMap(([place, count]) => (count > 0 ? `${PLACE_NAMES[place]}: ${count}` : []));
  return html`<div class="map" role="img" aria-label="${description.join(', ')}">${cells}</div>`;
}

function shareOf({ partitions, failure, isOutOfDate, isManual, isRefreshing }: EntrySnapshot): Html {
  const warning = (state: string, rest: string) => html`<b class="bad">${state}</b> · ${rest}`;
  if (isOutOfDate && isManual) return warning('Behind its sources', 'REFRESH TABLE takes a new snapshot');
  if (isOutOfDate) return warning('Out of date', 'the next query that reads it refreshes it');
  if (failure !== undefined) return warning('Filling it failed', failure);
  if (isRefreshing) return warning('Refreshing', 'in the background');
  if (!partitions) return html`Not computed yet`;
  if (partitions.length === 0) return html`<b>100%</b> cached · empty`;
  const cachedCount = sum(partitions, (place) => Number(place !== 'missing'));
  const percent = Math.floor((100 * cachedCount) / partitions.length);
  return html`<b>${percent}%</b> cached · ${countText(cachedCount)} of ${plural(partitions.length, 'partition')}`;
}

function entryCard(entry: EntrySnapshot): Html {
  const { partitions, refreshes, refreshMs, refreshMethod, plan } = entry;
  const planDetails = html`<details>
    <summary aria-label="Plan of ${entry.name}">Plan</summary>
    <p class="method"><b>Refreshing:</b> ${refreshMethod ?? ''}</p>
    ${planTree(plan)}
  </details>`;
  return html`<article id="entry-${entry.id}" class="card entry${entry.isOutOfDate && ' behind'}" data-gone="No longer cached">
    <div class="heading">
      <h3>${entry.name}</h3>
      <span class="tag">${entry.level}</span>
      <span class="tag">${plural(entry.copies, 'copy', 'copies')}</span>
      ${entry.isSnapshot && html`<span class="tag">snapshot</span>`}
    </div>
    <p class="share">${shareOf(entry)}</p>
    ${partitions?.length ? partitionMap(partitions) : html`<div class="map"><i class="missing"></i></div>`}
    <dl>
      ${figure('Rows', countText(entry.rowCount))}
      ${sizeFigure('In memory', entry.memoryBytes)}
      ${sizeFigure('On disk', entry.diskBytes)}
      ${evictionsFigure(entry.evictions)}
      ${figure('Hits', countText(entry.hits))}
      ${savedFigure(entry.savedMs)}
      ${figure('Refreshes', countText(refreshes), refreshes > 0 ? '' : 'none')}
      ${figure('Refresh time', durationText(refreshMs), refreshes > 0 ? '' : 'none')}
    </dl>${plan.length > 0 && planDetails}</article>`;
}

function adviceRow({ action, statements, savedMs, estimatedBytes, reason }: AdviceSnapshot): Html {
  const script = statements.join('\n');
  // Another statement is another element, so what a reader has selected never changes into something else.
  const id = `advice-${createHash('sha256').update(script).digest('hex').slice(0, 16)}`;
  return html`<li id="${id}" data-gone="No longer advised">
    <div class="script"><pre id="${id}-sql">${script}</pre><button type="button" class="copy" aria-describedby="${id}-sql" aria-live="polite">Copy</button></div>
    <p>${reason}</p>
    <dl>
      ${figure('Saves about', durationText(savedMs), savedMs >= 1 ? 'good' : 'none')}
      ${sizeFigure(action === 'CACHE' ? 'Takes about' : 'Frees', estimatedBytes)}
    </dl>
  </li>`;
}

export function contentOf(snapshot: StorageSnapshot): Html {
  const { entries, advice, statements } = snapshot;
  return html`${overview(snapshot)}<section id="entries">
    <div class="heading">
      <h2>Cached relations</h2>
      <ul class="legend">${PLACES.map((place) => legendItem(place, PLACE_NAMES[place]))}</ul>
    </div>
    <div class="entries">${
      entries.length > 0
        ? entries.map(entryCard)
        : html`<p class="card empty">Nothing is cached. Run <code>CACHE TABLE name</code>, or call <code>persist()</code> on a DataFrame.</p>`
    }</div>
  </section><section id="advice">
    <div class="heading"><h2>Advice</h2></div>
    <ul class="card advice">${advice.length > 0 ? advice.map(adviceRow) : html`<li class="empty">Nothing to advise from the queries so far.</li>`}</ul>
  </section><section id="statements">
    <div class="heading"><h2>Recent statements</h2></div>
    <div class="card">${statements.length > 0 ? statements.map(statementRow) : html`<p class="empty">No statement has run yet.</p>`}</div>
  </section>`;
}
