// The sessions of a server's clients: finding the one of a request, and ending those whose clients have gone.

import type { Limits } from '../api/serve-options.js';
import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import type { Settings } from '../core/settings.js';
import { MAX_TIMER_MS } from '../engine/restrictions.js';
import { newSessionState } from '../engine/session-state.js';
import { StatementRunner } from '../engine/statement-runner.js';
import { digest } from '../logical/canonical.js';
import { isUuid } from '../remote/connection-string.js';
import { OWN_CLIENT_TYPE } from '../remote/spark-session.js';
import { ClientSession } from './client-session.js';

/** The fields by which any request names its session. */
export type Addressed = Readonly<{
  sessionId: string;
  user: Readonly<{ id: string }> | null;
  clientType?: string;
  serverSessionId?: string;
}>;

/** `peers` are the open connections that have used the session. */
type Slot = { readonly session: ClientSession; readonly peers: Set<string>; usedAt: number; timer?: NodeJS.Timeout };

const REMEMBERED_SESSIONS = 10_000;
/** gRPC clients hang up by themselves after half an idle hour, and come back. Only an earlier hang-up means a lost client. */
const MIN_IDLE_HANG_UP_MS = 25 * 60_000;
const LIKE_SPARK = 'hearth.files.likeSpark';

function keyOf({ sessionId, user }: Addressed): string {
  if (!isUuid(sessionId)) throw new SqlError('INVALID_HANDLE.FORMAT', 'The id of a session must be a UUID.');
  return digest(JSON.stringify([user?.id ?? '', sessionId]));
}

const ended = (subcondition: 'SESSION_CLOSED' | 'SESSION_CHANGED') =>
  new SqlError(
    `INVALID_HANDLE.${subcondition}`,
    'This session has ended, with its temporary views and settings: it was stopped, it was idle for too long, or the server has restarted. Make a new one.',
  );

export class Sessions {
  readonly #slots = new Map<string, Slot>();
  readonly #endedKeys = new LruMap<string, true>(REMEMBERED_SESSIONS);
  readonly #closing = new Set<Promise<void>>();
  #isClosed = false;

  constructor(
    private readonly host: StatementRunner,
    readonly limits: Limits,
  ) {}

  /** The request's session if it is open. Using it keeps it alive. */
  find(request: Addressed, peer: string): ClientSession | undefined {
    const key = keyOf(request);
    const slot = this.#slots.get(key);
    if (!slot) return undefined;
    slot.peers.add(peer);
    slot.usedAt = performance.now();
    this.#endAfter(key, this.limits.sessionIdleSeconds);
    return slot.session;
  }

  /** The request's session, which its first request starts. */
  open(request: Addressed, peer: string): ClientSession {
    const key = keyOf(request);
    if (this.#isClosed || this.#endedKeys.get(key)) throw ended('SESSION_CLOSED');
    const known = this.#slots.get(key)?.session;
    if (request.serverSessionId && request.serverSessionId !== known?.serverSessionId) throw ended('SESSION_CHANGED');
    if (!known) {
      this.#makeRoom();
      // With the host's log, the host's Storage page lists what its clients run.
      const runner = new StatementRunner(this.host.engine, newSessionState(this.#settingsFor(request)), this.host.log);
      this.#slots.set(key, { session: new ClientSession(runner), peers: new Set(), usedAt: 0 });
    }
    return this.find(request, peer)!;
  }

  release(request: Addressed): Promise<void> {
    return this.#end(keyOf(request));
  }

  noteHangUp(peer: string): void {
    const { reconnectSeconds, sessionIdleSeconds } = this.limits;
    for (const [key, { session, peers, usedAt }] of this.#slots) {
      if (!peers.delete(peer) || peers.size > 0) continue;
      if (session.operations.isAnyRunning || performance.now() - usedAt < MIN_IDLE_HANG_UP_MS)
        this.#endAfter(key, Math.min(reconnectSeconds, sessionIdleSeconds));
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#closing, ...[...this.#slots.keys()].map((key) => this.#end(key))]);
  }

  /** Hearth's own client gets the answers of a local session, and any other those of Spark. */
  #settingsFor({ clientType = '' }: Addressed): Settings {
    const settings = this.host.state.initialSettings;
    const isChosen = clientType.startsWith(OWN_CLIENT_TYPE) || settings.explicit.has(LIKE_SPARK);
    return isChosen ? settings : settings.with(LIKE_SPARK, 'true');
  }

  #makeRoom(): void {
    const { maxSessions } = this.limits;
    if (this.#slots.size < maxSessions) return;
    const [deserted] = [...this.#slots]
      .filter(([, { peers }]) => peers.size === 0)
      .sort(([, a], [, b]) => a.usedAt - b.usedAt);
    if (!deserted)
      throw new SqlError(
        'LIMIT_EXCEEDED.SESSIONS',
        `The server has ${maxSessions} sessions, which is its limit. Stop one first.`,
      );
    void this.#end(deserted[0]);
  }

  #endAfter(key: string, seconds: number): void {
    const slot = this.#slots.get(key)!;
    const expire = () => {
      const isWaitedFor = slot.peers.size > 0 && slot.session.operations.isAnyRunning;
      if (isWaitedFor) this.#endAfter(key, seconds);
      else void this.#end(key);
    };
    clearTimeout(slot.timer);
    slot.timer = setTimeout(expire, Math.min(seconds * 1000, MAX_TIMER_MS)).unref();
  }

  async #end(key: string): Promise<void> {
    const slot = this.#slots.get(key);
    if (!slot) return;
    clearTimeout(slot.timer);
    this.#slots.delete(key);
    this.#endedKeys.set(key, true);
    const closing = slot.session.close();
    this.#closing.add(closing);
    await closing.finally(() => this.#closing.delete(closing));
  }
}
