// A server on 127.0.0.1, and a client that sends it single messages of the protocol.
import { randomUUID } from 'node:crypto';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { tableFromIPC } from 'apache-arrow';
import { expect, onTestFinished } from 'vitest';
import { openSession } from '../support/sessions.mjs';

export const CALLS = loadSync('src/remote/connect.proto', { longs: Number })['spark.connect.SparkConnectService'];
export const ENDLESS = 'SELECT max(xxhash64(id)) FROM range(0, 1000000000000000, 1, 2)';

export const soon = (read) => expect.poll(read, { timeout: 60_000 });
export const refusal = (text) => ({ details: expect.stringContaining(text) });
export const sqlPlan = (text) => ({ root: { sql: { text } } });

export async function startServer(serveOptions = {}, sessionOptions = {}, ...statements) {
  const host = await openSession(sessionOptions, ...statements);
  return { host, ...(await host.serve({ port: 0, ...serveOptions })) };
}

export const valuesIn = (responses) =>
  responses.flatMap(({ rows }) => (rows?.rowCount ? [...tableFromIPC(rows.data).getChildAt(0)] : []));

export async function allOf(call) {
  const responses = [];
  for await (const response of call) responses.push(response);
  return responses;
}

/** Each has a connection of its own. */
export class BareClient {
  #client;
  #headers = new Metadata();

  constructor(url, { token = /token=(.*)/.exec(url)[1], sessionId = randomUUID(), authority } = {}) {
    const security = authority ? credentials.createSsl(authority) : credentials.createInsecure();
    const options = { 'grpc.use_local_subchannel_pool': 1, 'grpc.enable_http_proxy': 0 };
    this.#client = new Client(/\/\/(.*?)\//.exec(url)[1], security, options);
    this.sessionId = sessionId;
    if (token) this.#headers.set('authorization', `Bearer ${token}`);
    onTestFinished(() => this.hangUp());
  }

  /** A `request` is the fields of a message, or its bytes. */
  #bytesOf(method, request) {
    if (Buffer.isBuffer(request)) return request;
    return CALLS[method].requestSerialize({ sessionId: this.sessionId, ...request });
  }

  call(method, request = {}) {
    const { path, responseDeserialize } = CALLS[method];
    const bytes = this.#bytesOf(method, request);
    return new Promise((resolve, reject) => {
      const settle = (error, response) => (error ? reject(error) : resolve(response));
      this.#client.makeUnaryRequest(path, Buffer.from, responseDeserialize, bytes, this.#headers, settle);
    });
  }

  stream(method, request) {
    const { path, responseDeserialize } = CALLS[method];
    const bytes = this.#bytesOf(method, request);
    const call = this.#client.makeServerStreamRequest(path, Buffer.from, responseDeserialize, bytes, this.#headers);
    // Cancelling is reported as an error, after the reader has gone.
    return call.on('error', () => {});
  }

  /** Starts an operation that can be reattached. */
  start(sql, fields = {}) {
    const operationId = fields.operationId ?? randomUUID();
    const request = { plan: sqlPlan(sql), options: [{ reattachable: { isSet: true } }], operationId, ...fields };
    return { operationId, call: this.stream('ExecutePlan', request) };
  }

  /** The values of the first column. */
  async query(sql, fields) {
    return valuesIn(await allOf(this.start(sql, fields).call));
  }

  hangUp() {
    this.#client.close();
  }
}
