// Lists a path as it was at one moment. A walk over folders, or over the pages of an S3 listing, takes time, and beside
// a writer it can see parts of two versions. So unless the store vouches for a pass, the next pass must confirm it.
import { setTimeout as sleep } from 'node:timers/promises';
import { SqlError } from '../core/errors.js';
import { storeOf, unreadable } from './file-system.js';
import { isWriteMarker, type MarkerAbove, markersIn, SUCCESS_FILE } from './masks.js';
import type { Ancestor } from './paths.js';
import { stampIn } from './stores/stamps.js';
import type { Entry, EntryFilter, Listing, Location } from './stores/store.js';

/** After this many passes, one is accepted although files have been added since, as they may never stop arriving. */
const STRICT_PASSES = 3;
const MAX_PASSES = 12;

export type SnapshotRequest = Readonly<{
  filter: EntryFilter;
  /** See `Store.list`. */
  namePrefix?: string;
  /** Folders outside the listing whose masks belong to the snapshot. */
  above?: readonly Ancestor[];
}>;

/** `entries` include the masks and the files that those hide. They are undefined if nothing is at the path. */
export type Snapshot = Readonly<{ entries: Entry[] | undefined; markersAbove: readonly MarkerAbove[] }>;
type Pass = Snapshot & Listing;

const isMarker = ({ names }: Pick<Entry, 'names'>) => isWriteMarker(names.at(-1) ?? '');

const stampsOf = (files: readonly Pick<Entry, 'file'>[] = []) =>
  files.map(({ file }) => `${file.path}\0${stampIn(file.version)}`).join('\0');

async function takePass(location: Location, { filter, namePrefix, above = [] }: SnapshotRequest): Promise<Pass> {
  const store = await storeOf(location);
  const markersAbove = await markersIn(above, location);
  const { entries, isSnapshot } = await store
    .list(location, (names) => filter(names) || isMarker({ names }), namePrefix)
    .catch((error) => Promise.reject(unreadable(location.path, error)));
  const isSteady = isSnapshot && stampsOf(markersAbove) === stampsOf(await markersIn(above, location));
  return { entries, markersAbove, isSnapshot: isSteady };
}

const markerStampsOf = ({ entries = [], markersAbove }: Pass) =>
  stampsOf([...markersAbove, ...entries.filter(isMarker)]);

const areEqual = (a: Pass, b: Pass) =>
  markerStampsOf(a) === markerStampsOf(b) && stampsOf(a.entries) === stampsOf(b.entries);

/** Whether files were only added or appended to, and by no write that promises to show all of its files at once. */
function hasOnlyGrown(before: Pass, after: Pass): boolean {
  const identities = new Map(after.entries?.map(({ file, identity }) => [file.path, identity]));
  const isKept = ({ file, identity }: Entry) => identities.get(file.path) === identity;
  return markerStampsOf(before) === markerStampsOf(after) && (before.entries ?? []).every(isKept);
}

async function confirmedPass(location: Location, request: SnapshotRequest): Promise<Pass> {
  let pass = await takePass(location, request);
  for (let passCount = 1; !pass.isSnapshot; passCount++) {
    if (passCount === MAX_PASSES)
      throw new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${location.path} kept changing while it was being listed.`);
    const next = await takePass(location, request);
    if (passCount < STRICT_PASSES ? areEqual(pass, next) : hasOnlyGrown(pass, next)) break;
    pass = next;
    // Lets the rest of the program run, since a local pass never waits.
    await sleep(0);
  }
  return pass;
}

export async function snapshotOf(location: Location, request: SnapshotRequest): Promise<Snapshot> {
  const { entries, markersAbove } = await confirmedPass(location, request);
  return { entries: entries?.filter(({ names }) => names.at(-1) !== SUCCESS_FILE), markersAbove };
}
