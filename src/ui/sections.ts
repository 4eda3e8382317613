// A snapshot as the sections of the Storage page. Elements that come and go have ids, by which updates find them.
import { bytesText, countText, durationText, plural } from '../core/quantities.js';
import { type Html, html } from './html.js';
import type { AdviceSnapshot, EntrySnapshot, Place, PlanNode, QuerySnapshot, StorageSnapshot } from './snapshot.js';

/** The places where a partition can be, from the quickest to read to the slowest. */
const PLACE_NAMES: Record<Place, string> = {
  memory: 'Memory',
  both: 'Memory and disk',
  disk: 'Disk',
  missing: 'Not cached',
};
const PLACES = Object.keys(PLACE_NAMES) as Place[];
const MAX_CELLS = 512;
const MAX_SUMMARY_LENGTH = 300;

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

function overview({ storePath, memory, entries }: StorageSnapshot): Html {
  const { budgetBytes, cacheBytes, executionBytes } = memory;
  const usedBytes = cacheBytes + executionBytes;
  const segment = (kind: string, byteCount: number) =>
    byteCount > 0 && html`<i id="bar-${kind}" class="${kind}" style="width:${(100 * byteCount) / budgetBytes}%"></i>`;
  return html`<section class="card overview">
    <div>
      <div class="heading"><h2>Memory</h2><span>${storePath ?? 'Temporary store'}</span></div>
      <p class="used"><b>${bytesText(usedBytes)}</b> of ${bytesText(budgetBytes)}</p>
      <div class="bar">${segment('memory', cacheBytes)}${segment('execution', executionBytes)}</div>
      <ul class="legend">
        ${legendItem('memory', 'Cache', bytesText(cacheBytes))}
        ${legendItem('execution', 'Execution', bytesText(executionBytes))}
        ${legendItem('free', 'Free', bytesText(Math.max(0, budgetBytes - usedBytes)))}
      </ul>
    </div>
    <dl>
      ${figure('Hits', countText(sum(entries, ({ hits }) => hits)))}
      ${savedFigure(sum(entries, ({ savedMs }) => savedMs))}
      ${sizeFigure(
        'On disk',
        sum(entries, ({ diskBytes }) => diskBytes),
      )}
      ${evictionsFigure(sum(entries, ({ evictions }) => evictions))}
    </dl>
  </section>`;
}

const planTree = (nodes: readonly PlanNode[]): Html =>
  html`<ul class="tree">${nodes.map(
    ({ name, details, isCacheHit, children }) =>
      html`<li><div class="node${isCacheHit && ' hit'}"><b>${name}</b>${isCacheHit && html`<em>cache hit</em>`}<code title="${details}">${details}</code></div>${children.length > 0 && planTree(children)}</li>`,
  )}</ul>`;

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

function entryCard(entry: EntrySnapshot): Html {
  const { partitions } = entry;
  const cachedCount = sum(partitions, (place) => Number(place !== 'missing'));
  const share =
    partitions.length > 0
      ? html`<b>${Math.floor((100 * cachedCount) / partitions.length)}%</b> cached · ${countText(cachedCount)} of ${plural(partitions.length, 'partition')}`
      : 'Not computed yet';
  return html`<article id="entry-${entry.id}" class="card entry">
    <div class="heading">
      <h3>${entry.name}</h3>
      <span class="tag">${entry.level}</span>
      <span class="tag">${plural(entry.copies, 'copy', 'copies')}</span>
      ${entry.isSnapshot && html`<span class="tag">snapshot</span>`}
      <span class="share">${share}</span>
    </div>
    ${partitionMap(partitions.length > 0 ? partitions : ['missing'])}
    <dl>
      ${figure('Rows', countText(entry.rowCount))}
      ${sizeFigure('In memory', entry.memoryBytes)}
      ${sizeFigure('On disk', entry.diskBytes)}
      ${figure('Hits', countText(entry.hits))}
      ${savedFigure(entry.savedMs)}
      ${evictionsFigure(entry.evictions)}
    </dl>
    ${entry.plan.length > 0 && html`<details><summary>Plan</summary>${planTree(entry.plan)}</details>`}
  </article>`;
}

function adviceRow({ action, statement, savedMs, estimatedBytes, reason }: AdviceSnapshot): Html {
  return html`<li>
    <pre>${statement}</pre>
    <p>${reason}</p>
    <dl>
      ${figure('Saves about', durationText(savedMs), savedMs >= 1 ? 'good' : 'none')}
      ${sizeFigure(action === 'CACHE' ? 'Takes about' : 'Frees', estimatedBytes)}
    </dl>
  </li>`;
}

function queryRow({ id, sql = 'DataFrame', endedAt, elapsedMs, rowCount, hits, misses, plan }: QuerySnapshot): Html {
  const outcome =
    hits.length > 0
      ? html`<span class="outcome hit" title="${hits.join(', ')}">hit · ${hits.join(', ')}</span>`
      : misses.some(({ isNearMiss }) => isNearMiss)
        ? html`<span class="outcome miss">near miss</span>`
        : html`<span class="outcome">no cache</span>`;
  return html`<details id="query-${id}" class="query">
    <summary>
      <time>${new Date(endedAt).toTimeString().slice(0, 8)}</time>
      <code>${sql.slice(0, MAX_SUMMARY_LENGTH)}</code>
      ${outcome}
      <span class="rows">${plural(rowCount, 'row')}</span>
      <span class="elapsed">${durationText(elapsedMs)}</span>
    </summary>
    <div>
      <pre>${sql}</pre>
      ${misses.map(({ name, reason }) => html`<p class="reason"><b>${name}</b> was not used. ${reason}</p>`)}
      ${planTree(plan)}
    </div>
  </details>`;
}

export function contentOf(snapshot: StorageSnapshot): Html {
  const { entries, advice, queries } = snapshot;
  const adviceSection = html`<section id="advice">
    <div class="heading"><h2>Advice</h2></div>
    <ul class="card advice">${advice.map(adviceRow)}</ul>
  </section>`;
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
  </section>${advice.length > 0 && adviceSection}<section id="queries">
    <div class="heading"><h2>Recent queries</h2></div>
    <div class="card">${queries.length > 0 ? queries.map(queryRow) : html`<p class="empty">No query has run yet.</p>`}</div>
  </section>`;
}
