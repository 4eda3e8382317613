// Opening the session of the `hearth` command. If another process holds the store and serves it, that one is asked.
import type { SessionOptions } from '../api/session.js';
import { Session } from '../api/session.js';
import { readAnnouncement } from '../catalog/server-file.js';
import { isHeldError } from '../catalog/store-folder.js';
import { SqlError } from '../core/errors.js';

export async function openOrAttach(options: SessionOptions): Promise<Session> {
  try {
    return await Session.open(options);
  } catch (error) {
    const server = isHeldError(error) ? readAnnouncement(options.path!) : undefined;
    if (!server) throw error;
    if (options.memory !== undefined || options.threads !== undefined)
      throw new SqlError(
        'INVALID_ARGUMENT',
        'Another process serves this store, and has chosen its memory and threads.',
      );
    // With the server's zone its caches are of use, and a relative path means what it would here.
    const defaults = { 'spark.sql.session.timeZone': server.timeZone, 'hearth.files.workingFolder': process.cwd() };
    return Session.open({ remote: server.url, settings: { ...defaults, ...options.settings } });
  }
}
