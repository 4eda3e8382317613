// Replays a Delta log into the state of one version, and takes a known state forward by the commits that follow it.

import { hash } from 'node:crypto';
import { SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { pauser } from '../../core/pauses.js';
import type { FileVersion } from '../../logical/table.js';
import { stampIn } from '../stores/stamps.js';
import type { Location } from '../stores/store.js';
import type { Action, AddFile, Metadata, Protocol } from './actions.js';
import { actionsIn, malformed, parseJsonObject, readWhole, resolveUri, uniqueIdOf } from './actions.js';
import { readCheckpoint } from './checkpoint.js';
import type { Commit, DeltaLocation, LogFiles, Segment } from './log-folder.js';
import {
  commitsBetween,
  earliestVersionOf,
  latestVersionOf,
  listFromCheckpoint,
  listLog,
  notDeltaTable,
  segmentOf,
} from './log-folder.js';

/** The last file of the log that a state was read from. While that is unchanged, so is all before it. */
type Anchor = Readonly<{ file: FileVersion; contentDigest?: string }>;

/** One version of a table. It never changes. */
export type LogState = Readonly<{
  version: number;
  protocol: Protocol;
  metadata: Metadata;
  /** By their resolved paths. */
  files: ReadonlyMap<string, AddFile>;
  /** Each is the physical names that lead to a column or field. */
  clusteringColumns: readonly (readonly string[])[];
  anchor: Anchor;
}>;

/** `wasRewritten` says that the log no longer has the history of the state that was known. */
export type Followed = Readonly<{ state: LogState; wasRewritten: boolean }>;

const READER_VERSIONS = [1, 2, 3];

/** The features for VARIANT ask nothing of a reader until a column has that type, which the schema then refuses. */
const READER_FEATURES = new Set([
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantType',
  'variantType-preview',
  'variantShredding',
  'variantShredding-preview',
]);

/** A known state that is further behind a checkpoint than this is read anew from there. */
const MAX_COMMITS_TO_CATCH_UP = 100;
const COMMITS_READ_AHEAD = 32;

function assertReadable({ minReaderVersion, readerFeatures }: Protocol, { path }: Location): void {
  if (!READER_VERSIONS.includes(minReaderVersion))
    throw new SqlError(
      'DELTA_INVALID_PROTOCOL_VERSION',
      `${path} needs version ${minReaderVersion} of Delta's reader protocol. Hearth has the versions 1 to 3.`,
    );
  if (minReaderVersion === 3 && !Array.isArray(readerFeatures))
    throw malformed(path, 'has reader version 3 without a list of reader features');
  const unknown = [readerFeatures ?? []].flat().filter((feature) => !READER_FEATURES.has(feature));
  if (unknown.length > 0)
    throw new SqlError(
      'DELTA_UNSUPPORTED_FEATURES_FOR_READ',
      `${path} needs Delta reader features that Hearth lacks: ${unknown.join(', ')}.`,
    );
}

const digestOf = (bytes: Uint8Array) => hash('sha256', bytes, 'base64url');

class Replay {
  #protocol: Protocol | undefined;
  #metadata: Metadata | undefined;
  #clusteringColumns: LogState['clusteringColumns'];
  readonly #files: Map<string, AddFile>;

  constructor(
    private readonly table: DeltaLocation,
    start?: LogState,
  ) {
    this.#protocol = start?.protocol;
    this.#metadata = start?.metadata;
    this.#clusteringColumns = start?.clusteringColumns ?? [];
    this.#files = new Map(start?.files);
  }

  readonly apply = ({ protocol, metaData, add, remove, domainMetadata }: Action): void => {
    if (protocol) this.#protocol = protocol;
    if (metaData) this.#metadata = metaData;
    if (domainMetadata?.domain === 'delta.clustering') {
      const columns = domainMetadata.removed ? [] : parseJsonObject(domainMetadata.configuration)?.clusteringColumns;
      this.#clusteringColumns = Array.isArray(columns) ? columns.filter(Array.isArray) : [];
    }
    if (remove) {
      // A commit that changes a deletion vector may add the file before it removes it with the old one.
      const path = resolveUri(remove.path, this.table.path);
      if (uniqueIdOf(this.#files.get(path)?.deletionVector) === uniqueIdOf(remove.deletionVector))
        this.#files.delete(path);
    }
    if (add) this.#files.set(resolveUri(add.path, this.table.path), add);
  };

  async applyCommits(commits: readonly Commit[]): Promise<void> {
    const pause = pauser();
    for (let first = 0; first < commits.length; first += COMMITS_READ_AHEAD) {
      const group = commits.slice(first, first + COMMITS_READ_AHEAD);
      const contents = await mapOverlapping(group, (commit) => readCommit(commit, this.table));
      for (const [i, bytes] of contents.entries())
        for (const action of actionsIn(bytes, group[i].file.path)) this.apply(action);
      await pause();
    }
  }

  finish(version: number, anchor: Anchor): LogState {
    const { path } = this.table;
    const lacking = (action: string) =>
      new SqlError('DELTA_STATE_RECOVER_ERROR', `The log of ${path} has no ${action} as of version ${version}.`);
    if (!this.#protocol) throw lacking('protocol');
    assertReadable(this.#protocol, this.table);
    if (!this.#metadata) throw lacking('metadata');
    return {
      version,
      protocol: this.#protocol,
      metadata: this.#metadata,
      files: this.#files,
      clusteringColumns: this.#clusteringColumns,
      anchor,
    };
  }
}

export function readCommit({ file }: Pick<Commit, 'file'>, table: DeltaLocation): Promise<Uint8Array> {
  table.assertAllowed(file.path);
  return readWhole(file);
}

/** Applies the segment, which ends at `version`. The last commit is read only once, so its digest is of what was applied. */
async function replayed(replay: Replay, segment: Segment, files: LogFiles, version: number, table: DeltaLocation) {
  const { checkpoint, commits } = segment;
  if (checkpoint) await readCheckpoint(checkpoint, table, replay.apply);
  await replay.applyCommits(commits.slice(0, -1));
  const last = files.commits.find((commit) => commit.version === version);
  if (!last) return replay.finish(version, { file: checkpoint!.files[0] });
  const bytes = await readCommit(last, table);
  if (commits.length > 0) for (const action of actionsIn(bytes, last.file.path)) replay.apply(action);
  return replay.finish(version, { file: last.file, contentDigest: digestOf(bytes) });
}

async function readState(table: DeltaLocation, wanted?: number): Promise<LogState> {
  const files = await listFromCheckpoint(table, wanted);
  const latest = latestVersionOf(files);
  if (latest < 0) throw notDeltaTable(table);
  const version = wanted ?? latest;
  if (wanted !== undefined && (version > latest || version < (earliestVersionOf(files) ?? 0))) {
    const earliest = earliestVersionOf(await listLog(table, 0)) ?? latest;
    throw new SqlError(
      'DELTA_VERSION_NOT_FOUND',
      `${table.path} has no version ${version}. Its versions are ${earliest} to ${latest}.`,
    );
  }
  return replayed(new Replay(table), segmentOf(files, version, table), files, version, table);
}

/** A local file that is very young gets a new version in each listing, and then its contents decide. */
async function isSameFile({ file, contentDigest }: Anchor, now: FileVersion, table: DeltaLocation): Promise<boolean> {
  if (now.version === file.version) return true;
  if (stampIn(now.version) !== stampIn(file.version) || !contentDigest) return false;
  return digestOf(await readCommit({ file: now }, table)) === contentDigest;
}

/** Differs whenever the files of the table may. */
export function versionKeyOf({ version, anchor: { file, contentDigest } }: LogState): string {
  return `${version} ${contentDigest ? `${stampIn(file.version)} ${contentDigest}` : file.version}`;
}

/**
 * The state at the version `wanted`, or the latest. With a `known` state that is no later, only the end of the log is
 * listed and only new commits are read. If there are none, that state itself is given.
 */
export async function followLog(table: DeltaLocation, known?: LogState, wanted?: number): Promise<Followed> {
  if (!known) return { state: await readState(table, wanted), wasRewritten: false };
  const files = await listLog(table, known.version);
  const listed = [...files.commits.map(({ file }) => file), ...files.checkpoints.flatMap((each) => each.files)];
  const anchorNow = listed.find(({ path }) => path === known.anchor.file.path);
  const version = wanted ?? latestVersionOf(files);
  if (!anchorNow || !(await isSameFile(known.anchor, anchorNow, table))) {
    // A file that is gone from a log which went on has only been cleaned up.
    const wasRewritten = anchorNow !== undefined || latestVersionOf(files) < known.version;
    return { state: await readState(table, wanted), wasRewritten };
  }
  if (version === known.version) return { state: known, wasRewritten: false };

  const checkpoint = files.checkpoints.findLast((candidate) => candidate.version <= version);
  const newCommitCount = files.commits.filter((commit) => commit.version > known.version).length;
  const behind = (checkpoint?.version ?? known.version) - known.version;
  if (behind > MAX_COMMITS_TO_CATCH_UP || (behind > 0 && newCommitCount < version - known.version)) {
    const state = await replayed(new Replay(table), segmentOf(files, version, table), files, version, table);
    return { state, wasRewritten: false };
  }
  const commits = commitsBetween(files, known.version, version, table);
  return { state: await replayed(new Replay(table, known), { commits }, files, version, table), wasRewritten: false };
}
