// The gRPC connection to one server. It reconnects by itself, and holds the process only while a call runs.

import type { Client, ServiceError } from '@grpc/grpc-js';
import { withoutSecrets } from '../core/secrets.js';
import type { Endpoint } from './connection-string.js';
import { grpc } from './grpc-library.js';
import { decode, type ExecuteResponse, encode, type Message, methodOf, type Responses } from './protocol.js';

const CONNECT_TIMEOUT_MS = 5000;
/**
 * Pings find a connection that died in silence. Spark permits one in five minutes and hangs up on a client that sends
 * more, so the extra seconds allow for a ping that the network delays.
 */
const KEEPALIVE_MS = 310_000;

const asIs = (bytes: Buffer) => bytes;

export const isCallError = (error: unknown): error is ServiceError =>
  error instanceof Error && 'details' in error && 'metadata' in error;

export class Channel {
  readonly address: string;
  readonly #client: Client;
  readonly #headers = new (grpc().Metadata)();
  readonly #secrets: readonly string[];

  constructor({ address, usesTls, isLoopback, headers, secrets, maxMessageBytes }: Endpoint) {
    const { Client, credentials } = grpc();
    this.address = address;
    this.#secrets = secrets;
    for (const [name, value] of headers) this.#headers.set(name, value);
    this.#client = new Client(`dns:${address}`, usesTls ? credentials.createSsl() : credentials.createInsecure(), {
      'grpc.max_receive_message_length': maxMessageBytes ?? -1,
      // A proxy would carry an unencrypted token off this machine.
      'grpc.enable_http_proxy': Number(!isLoopback),
      'grpc.enable_retries': 0,
      'grpc.service_config_disable_resolution': 1,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1000,
      'grpc.keepalive_time_ms': KEEPALIVE_MS,
      'grpc.keepalive_timeout_ms': 10_000,
    });
  }

  async call<M extends keyof Responses>(method: M, request: Message, signal?: AbortSignal): Promise<Responses[M]> {
    signal?.throwIfAborted();
    const { path, requestType, responseType } = methodOf(method);
    let cancel = () => {};
    const response = new Promise((resolve, reject) => {
      const call = this.#client.makeUnaryRequest(
        path,
        asIs,
        (bytes) => decode(responseType, bytes),
        encode(requestType, request),
        this.#headers.clone(),
        (error, value) => (error ? reject(error) : resolve(value)),
      );
      cancel = () => call.cancel();
    });
    using watch = this.#watch(cancel, signal);
    return (await response.catch(watch.rethrow)) as Responses[M];
  }

  async *stream(
    method: 'ExecutePlan' | 'ReattachExecute',
    request: Message,
    signal: AbortSignal,
  ): AsyncGenerator<ExecuteResponse> {
    signal.throwIfAborted();
    const { path, requestType, responseType } = methodOf(method);
    const call = this.#client.makeServerStreamRequest(
      path,
      asIs,
      (bytes) => decode<ExecuteResponse>(responseType, bytes),
      encode(requestType, request),
      this.#headers.clone(),
    );
    // Cancelling is reported as an error, after the reader has gone.
    call.on('error', () => {});
    using watch = this.#watch(() => call.cancel(), signal);
    try {
      yield* call;
    } catch (error) {
      watch.rethrow(error);
    } finally {
      call.cancel();
    }
  }

  /** Text from the other side, made safe to show. */
  redact(text: string): string {
    return withoutSecrets(this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text));
  }

  close(): void {
    this.#client.close();
  }

  /** A deadline would also end calls that are merely slow, so only the wait for a connection is limited. */
  #watch(cancel: () => void, signal: AbortSignal | undefined) {
    let isUnanswered = false;
    const timer = setTimeout(() => {
      isUnanswered = this.#client.getChannel().getConnectivityState(false) === grpc().connectivityState.CONNECTING;
      if (isUnanswered) cancel();
    }, CONNECT_TIMEOUT_MS);
    signal?.addEventListener('abort', cancel);
    return {
      rethrow(error: unknown): never {
        const details = `no answer in ${CONNECT_TIMEOUT_MS / 1000} seconds`;
        throw isUnanswered ? Object.assign(error as ServiceError, { code: grpc().status.UNAVAILABLE, details }) : error;
      },
      [Symbol.dispose]() {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
      },
    };
  }
}
