// One session on a Spark Connect server: who we are, and the calls that are safe to repeat.
import { randomUUID } from 'node:crypto';
import { cancelled, type SqlError, toSqlError } from '../core/errors.js';
import type { Field } from '../core/types.js';
import { version } from '../core/version.js';
import { Channel, isCallError } from './channel.js';
import type { Endpoint } from './connection-string.js';
import { Backoff, factsOf, sqlErrorOf } from './failures.js';
import type { Message, Responses } from './protocol.js';
import { fieldsOfWire } from './types.js';

/** The timeout of the calls whose failure changes no answer. */
const BEST_EFFORT_TIMEOUT_MS = 3000;

/** Starts the name by which this client introduces itself. */
export const OWN_CLIENT_TYPE = 'hearth-sql/';

type Pairs = Iterable<readonly [key: string, value: string]>;

const setting = (pairs: Pairs) => ({
  operation: { set: { settings: [...pairs].map(([key, value]) => ({ key, value })) } },
});

export class SparkSession {
  readonly channel: Channel;
  /** Part of every request. With `serverSessionId`, a server that has lost the session says so and starts no new one. */
  identity: Message;
  /** Whether the server is Hearth's, once the session has started. */
  isHearth = false;
  readonly #isBorrowed: boolean;

  constructor(endpoint: Endpoint) {
    this.channel = new Channel(endpoint);
    this.#isBorrowed = endpoint.sessionId !== undefined;
    this.identity = {
      sessionId: endpoint.sessionId ?? randomUUID(),
      user: { id: endpoint.userId ?? process.env.USER ?? process.env.USERNAME ?? 'hearth' },
      clientType: endpoint.userAgent ?? `${OWN_CLIENT_TYPE}${version()}`,
    };
  }

  /** Makes one attempt, so that a wrong address fails at once. */
  async start(settings: Pairs, signal?: AbortSignal): Promise<void> {
    try {
      const request = { ...this.identity, ...setting(settings) };
      const { serverSessionId, hearthVersion } = await this.channel.call('Config', request, signal);
      this.isHearth = hearthVersion !== '';
      this.identity = { ...this.identity, serverSessionId };
    } catch (error) {
      throw await this.explain(error, signal);
    }
  }

  async set(settings: Pairs): Promise<void> {
    await this.#call('Config', setting(settings));
  }

  async unset(key: string): Promise<void> {
    await this.#call('Config', { operation: { unset: { keys: [key] } } });
  }

  /** Gives undefined for a setting that has neither a value nor a default. */
  async get(key: string): Promise<string | undefined> {
    return (await this.#call('Config', { operation: { getIfSet: { keys: [key] } } })).settings[0].value;
  }

  analyze(request: Message, signal?: AbortSignal): Promise<Responses['AnalyzePlan']> {
    return this.#call('AnalyzePlan', request, signal);
  }

  async schemaOf(root: Message, signal?: AbortSignal): Promise<Field[]> {
    return fieldsOfWire((await this.analyze({ schema: { plan: { root } } }, signal)).schema.type);
  }

  /** One short attempt, which gives undefined if it fails. */
  attempt<M extends keyof Responses>(method: M, request: Message): Promise<Responses[M] | undefined> {
    return this.channel
      .call(method, { ...this.identity, ...request }, AbortSignal.timeout(BEST_EFFORT_TIMEOUT_MS))
      .catch(() => undefined);
  }

  /** The server cuts a message short, and gives the rest and its place in `sql` only when asked. */
  async explain(error: unknown, signal?: AbortSignal, sql?: string): Promise<SqlError> {
    if (signal?.aborted) return cancelled();
    if (!isCallError(error)) return toSqlError(error);
    const errorId = factsOf(error)?.errorId;
    const details = errorId ? await this.attempt('FetchErrorDetails', { errorId }) : undefined;
    return sqlErrorOf(error, details?.errors ?? [], this.channel, sql);
  }

  /** A session that the connection string named belongs to somebody else, and stays. */
  async close(): Promise<void> {
    if (this.identity.serverSessionId && !this.#isBorrowed) await this.attempt('ReleaseSession', {});
    this.channel.close();
  }

  async #call<M extends keyof Responses>(method: M, request: Message, signal?: AbortSignal): Promise<Responses[M]> {
    try {
      for (const backoff = new Backoff(); ; ) {
        try {
          return await this.channel.call(method, { ...this.identity, ...request }, signal);
        } catch (error) {
          await backoff.waitAfter(error, signal);
        }
      }
    } catch (error) {
      throw await this.explain(error, signal);
    }
  }
}
