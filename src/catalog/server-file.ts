// The file by which a process that serves a store tells the `hearth` command where. It holds the token, so only its
// owner can read it. It counts only while the store is locked, and whoever takes the lock removes an old one.
import { closeSync, fstatSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export type Announcement = Readonly<{ url: string; timeZone: string }>;

const pathIn = (folder: string) => join(folder, 'server.json');

export const removeAnnouncement = (folder: string) => rmSync(pathIn(folder), { force: true });

/** Undefined unless this user has written one. Another user's could lead to any server. */
export function readAnnouncement(folder: string): Announcement | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(pathIn(folder), 'r');
    const { uid } = fstatSync(descriptor);
    return uid === (process.getuid?.() ?? uid) ? JSON.parse(readFileSync(descriptor, 'utf8')) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Gives the function that withdraws it, unless a later server has taken its place. */
export function announceServer(folder: string, announcement: Announcement): () => void {
  removeAnnouncement(folder);
  writeFileSync(pathIn(folder), JSON.stringify(announcement), { flag: 'wx', mode: 0o600 });
  return () => {
    if (readAnnouncement(folder)?.url === announcement.url) removeAnnouncement(folder);
  };
}
