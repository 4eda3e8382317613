// One cluster serves all the suites in spark/, since it takes long to start and to warm up.
import { afterAll, beforeAll, describe } from 'vitest';
import { cluster } from './spark/cluster.mjs';
import { startSparkServer } from './spark-server.mjs';

let server;
beforeAll(async () => {
  server = await startSparkServer();
  cluster.port = server.port;
});
afterAll(() => server?.stop());

for (const name of ['statements', 'frames', 'caching', 'connection', 'source', 'programs', 'scripts', 'patterns'])
  describe(name, () => import(`./spark/${name}.mjs`).then(() => {}));
