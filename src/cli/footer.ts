// The lines under a result: its size, time and caches, and at most one hint.
import { displayNameOf } from '../cache/entry.js';
import { pastVerdicts, type QueryRecord } from '../cache/history.js';
import { countText, durationText, plural } from '../core/quantities.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Inspector } from './inspector.js';
import type { Printed } from './results.js';
import { paint, printable, tell } from './style.js';

/** Advice that would save less time than this is not shown. */
const MIN_SAVED_MS = 20;
/** The first looks at the advice run before its code is compiled, so their time says nothing of later ones. */
const COLD_LOOKS = 4;
/** Looking for advice waits until uncached queries have taken this many times as long as the last look. */
const QUERY_TIME_PER_LOOK = 10;

function sizeParts({ rowCount, shownRows, columnCount, shownColumns }: Printed): string[] {
  if (columnCount === 0) return ['Done'];
  return [
    plural(rowCount, 'row') + (shownRows < rowCount ? ` (${countText(shownRows)} shown)` : ''),
    ...(shownColumns < columnCount ? [`${columnCount} columns (${shownColumns} shown; try .mode block)`] : []),
  ];
}

export class Footer {
  hasTimer = true;
  readonly #advised = new Set<string>();
  #untilLookMs = MIN_SAVED_MS;
  #lookCount = 0;

  constructor(private readonly inspector: Inspector) {}

  /** `query` is absent for a command. */
  async print(printed: Printed, elapsedMs: number, query: QueryRecord | undefined): Promise<void> {
    const parts = [...sizeParts(printed), ...(this.hasTimer ? [durationText(elapsedMs)] : [])];
    const names = printable([...(query?.used ?? [])].map(displayNameOf).join(', '));
    const caches =
      names && paint('faint', ' · ') + paint('good', `${query!.hasFilled ? 'filled' : 'from'} cache ${names}`);
    process.stderr.write(`${paint('faint', parts.join(' · '))}${caches}\n`);
    const hint = query?.used.size === 0 ? (this.#nearMiss(query) ?? (await this.#advice(query))) : undefined;
    if (hint) tell(withoutSecrets(hint), 'warning');
  }

  #nearMiss(query: QueryRecord): string | undefined {
    const verdict = query.misses.size > 0 ? pastVerdicts(query).find(({ isNearMiss }) => isNearMiss) : undefined;
    return verdict && `Cache ${verdict.name} was not used. ${verdict.reason}`;
  }

  /** Each piece of advice is given once. */
  async #advice({ elapsedMs }: QueryRecord): Promise<string | undefined> {
    this.#untilLookMs -= elapsedMs;
    if (this.#untilLookMs > 0) return undefined;
    const startedAt = performance.now();
    const all = await this.inspector.advice();
    const lookMs = ++this.#lookCount > COLD_LOOKS ? performance.now() - startedAt : 0;
    this.#untilLookMs = Math.max(MIN_SAVED_MS, lookMs * QUERY_TIME_PER_LOOK);
    // The columns and filters of a statement grow with each query, but the name that it proposes stays.
    const topicOf = (statement: string) => statement.split(' AS ')[0];
    const advice = all.find(
      ({ action, savedMs, statement }) =>
        action === 'CACHE' && savedMs >= MIN_SAVED_MS && !this.#advised.has(topicOf(statement)),
    );
    if (!advice) return undefined;
    this.#advised.add(topicOf(advice.statement));
    const [cause] = advice.reason.split('. ');
    return `${cause}. A cache would have saved ${durationText(advice.savedMs)}: see SHOW CACHE ADVICE.`;
  }
}
