// When each version of a Delta table was committed, and what its writer said of it.

import { SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { firstIndexWhere } from '../../core/row-set.js';
import { actionsIn, malformed } from './actions.js';
import type { LogState } from './log.js';
import { readCommit } from './log.js';
import type { Commit, DeltaLocation, LogFiles } from './log-folder.js';
import { earliestVersionOf, listLog } from './log-folder.js';

export type CommitInfo = Readonly<Record<string, unknown>>;
export type HistoryEntry = Readonly<{ version: number; timeMs: number; info: CommitInfo }>;

async function infoOf(commit: Commit, table: DeltaLocation): Promise<CommitInfo> {
  for (const { commitInfo } of actionsIn(await readCommit(commit, table), commit.file.path))
    if (commitInfo) return commitInfo;
  return {};
}

/** The commits up to a version, and their times. */
class Timeline {
  readonly #fileTimesMs: number[] = [];
  /** From this version on, a commit states its own time. */
  readonly #firstWithOwnTime: number;

  constructor(
    readonly commits: readonly Commit[],
    { metadata: { configuration } }: LogState,
    private readonly table: DeltaLocation,
  ) {
    const hasOwnTimes = configuration?.['delta.enableInCommitTimestamps']?.toLowerCase() === 'true';
    const since = Number(configuration?.['delta.inCommitTimestampEnablementVersion'] ?? 0);
    this.#firstWithOwnTime = hasOwnTimes ? since : Number.POSITIVE_INFINITY;
    // As in Spark, a file's time that is not later than the one before it is moved to just after that.
    for (const { modifiedMs } of commits)
      this.#fileTimesMs.push(Math.max(modifiedMs, (this.#fileTimesMs.at(-1) ?? Number.NEGATIVE_INFINITY) + 1));
  }

  /** The index of the first commit that states its own time, or the number of commits. */
  get firstIndexWithOwnTime(): number {
    return firstIndexWhere(this.commits.length, (index) => this.commits[index].version >= this.#firstWithOwnTime);
  }

  async timeMsAt(index: number, info?: CommitInfo): Promise<number> {
    const commit = this.commits[index];
    if (commit.version < this.#firstWithOwnTime) return this.#fileTimesMs[index];
    const { inCommitTimestamp } = info ?? (await infoOf(commit, this.table));
    if (typeof inCommitTimestamp !== 'number') throw malformed(commit.file.path, 'lacks its in-commit timestamp');
    return inCommitTimestamp;
  }
}

async function timelineOf(table: DeltaLocation, latest: LogState): Promise<[Timeline, LogFiles]> {
  const files = await listLog(table, 0);
  const commits = files.commits.filter(({ version }) => version <= latest.version);
  return [new Timeline(commits, latest, table), files];
}

/** The newest commit comes first. */
export async function historyOf(table: DeltaLocation, latest: LogState, limit: number): Promise<HistoryEntry[]> {
  const [timeline] = await timelineOf(table, latest);
  const indexes = [...timeline.commits.keys()].reverse().slice(0, limit);
  return mapOverlapping(indexes, async (index) => {
    const commit = timeline.commits[index];
    const info = await infoOf(commit, table);
    return { version: commit.version, timeMs: await timeline.timeMsAt(index, info), info };
  });
}

/** The last version that was committed at or before the time. As in Spark, a time after the last commit is refused. */
export async function versionAt(timeMs: number, table: DeltaLocation, latest: LogState): Promise<number> {
  const [timeline, files] = await timelineOf(table, latest);
  const { commits, firstIndexWithOwnTime } = timeline;
  const earliest = commits.findIndex(({ version }) => version >= (earliestVersionOf(files) ?? 0));
  if (earliest < 0)
    throw new SqlError('DELTA_VERSION_NOT_FOUND', `${table.path} has no commits left to tell a time by.`);
  const shown = (ms: number) => new Date(ms).toISOString();
  const lastMs = await timeline.timeMsAt(commits.length - 1);
  if (timeMs > lastMs)
    throw new SqlError(
      'DELTA_TIMESTAMP_GREATER_THAN_COMMIT',
      `The time is after the last commit of ${table.path}, at ${shown(lastMs)}. Give no time to read that version.`,
    );

  // A copy of the table has new times on its files, so the two kinds of times need not be in order with each other.
  const usesOwnTimes =
    firstIndexWithOwnTime < commits.length && timeMs >= (await timeline.timeMsAt(firstIndexWithOwnTime));
  const first = usesOwnTimes ? Math.max(earliest, firstIndexWithOwnTime) : earliest;
  let low = first;
  let high = usesOwnTimes ? commits.length : firstIndexWithOwnTime;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((await timeline.timeMsAt(middle)) > timeMs) high = middle;
    else low = middle + 1;
  }
  if (low > first) return commits[low - 1].version;
  throw new SqlError(
    'DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION',
    `The time is before the earliest version that ${table.path} still has, from ${shown(await timeline.timeMsAt(earliest))}.`,
  );
}
