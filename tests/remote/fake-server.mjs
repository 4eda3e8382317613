// A stand-in for a Spark Connect server on 127.0.0.1, for what a real one cannot be made to do.
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { onTestFinished } from 'vitest';

const SERVICE = loadSync('src/remote/connect.proto')['spark.connect.SparkConnectService'];
const SCHEMA = { struct: { fields: [{ name: 'n', type: { int: {} } }] } };

export const COMPLETE = { responseId: 'end', complete: {} };
export const rowsResponse = (startOffset, values) => ({
  responseId: `at ${startOffset}`,
  schema: SCHEMA,
  rows: { startOffset, rowCount: values.length, data: tableToIPC(tableFromArrays({ n: Int32Array.from(values) })) },
});
export const streaming =
  (...responses) =>
  (call) => {
    for (const response of responses) call.write(response);
    call.end();
  };

/** `calls` lists what it was asked. */
export async function startFakeServer(handlers = {}, credentials = ServerCredentials.createInsecure()) {
  const [server, calls] = [new Server(), []];
  const defaults = { ExecutePlan: streaming(rowsResponse(0, [1]), COMPLETE) };
  const handlerOf = (method) => (call, respond) => {
    calls.push({ method, request: call.request, headers: call.metadata.getMap() });
    const handler = handlers[method] ?? defaults[method];
    return handler ? handler(call, respond) : respond(null, { serverSessionId: 'first' });
  };
  server.addService(SERVICE, Object.fromEntries(Object.keys(SERVICE).map((method) => [method, handlerOf(method)])));
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', credentials);
  onTestFinished(() => server.forceShutdown());
  return { port, url: `sc://127.0.0.1:${port}`, calls };
}
