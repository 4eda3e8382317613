// What the Spark suites share.
import { randomUUID } from 'node:crypto';
import { openSession } from '../../support/sessions.mjs';

export const cluster = { port: undefined };
export const urlOf = (port = cluster.port) => `sc://127.0.0.1:${port}`;
export const openRemote = (...statements) => openSession({ remote: urlOf() }, ...statements);
/** Tables outlive sessions. */
export const freshName = () => `t_${randomUUID().replaceAll('-', '')}`;
/** Takes both executors for hours. */
export const ENDLESS = 'SELECT max(xxhash64(id)) AS top FROM range(0, 1000000000000000, 1, 2)';
/** Needs an executor, so it ends only if nothing endless runs. */
export const SMALL = 'SELECT sum(id) FROM range(5)';
