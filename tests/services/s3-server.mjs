// A real S3 server on 127.0.0.1: Ceph's gateway, over one monitor and one store in memory.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureInstalled, freePort, startProcess, waitUntilServing } from './processes.mjs';

export const KEYS = { accessKeyId: 'dummy-access', secretAccessKey: 'dummy-secret' };

const configuration = ({ folder, clusterId, monitor, port }) => `[global]
fsid = ${clusterId}
mon_host = ${monitor}
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
ms_mon_client_mode = crc
osd_objectstore = memstore
osd_pool_default_size = 1
osd_pool_default_pg_num = 1
osd_crush_chooseleaf_type = 0
mon_data_avail_crit = 0
mon_data = ${folder}/mon
osd_data = ${folder}/osd
run_dir = ${folder}
rgw_data = ${folder}
crash_dir = ${folder}
log_file = ${folder}/$name.log
mon_cluster_log_file = ${folder}/cluster.log
rgw_frontends = beast endpoint=127.0.0.1:${port}
`;

export async function startS3Server() {
  ensureInstalled(['radosgw', 'ceph-mon', 'ceph-osd'], ['radosgw', 'ceph-mon', 'ceph-osd']);
  const folder = mkdtempSync(join(tmpdir(), 'hearth-s3-'));
  const [clusterId, storeId, monitor, port] = [
    randomUUID(),
    randomUUID(),
    `v2:127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  const env = { ...process.env, CEPH_CONF: join(folder, 'ceph.conf') };
  const stops = [];
  const run = (program, ...args) => execFileSync(program, args, { env, stdio: 'pipe', timeout: 120_000 });
  const start = (program, ...args) => stops.push(startProcess(program, [...args, '-f'], env));
  const stop = async () => {
    await Promise.all(stops.map((stopOne) => stopOne()));
    rmSync(folder, { recursive: true });
  };
  const endpoint = `http://127.0.0.1:${port}`;
  try {
    mkdirSync(join(folder, 'osd'));
    writeFileSync(env.CEPH_CONF, configuration({ folder, clusterId, monitor, port }));
    run('monmaptool', '--create', '--fsid', clusterId, '--addv', 'a', `[${monitor}]`, join(folder, 'map'));
    run('ceph-mon', '-i', 'a', '--mkfs', '--monmap', join(folder, 'map'));
    start('ceph-mon', '-i', 'a');
    run('ceph', 'osd', 'new', storeId);
    run('ceph-osd', '-i', '0', '--mkfs', '--osd-uuid', storeId);
    start('ceph-osd', '-i', '0');
    run(
      'radosgw-admin',
      'user',
      'create',
      '--uid=test',
      '--display-name=test',
      `--access-key=${KEYS.accessKeyId}`,
      `--secret=${KEYS.secretAccessKey}`,
    );
    start('radosgw');
    await waitUntilServing(endpoint);
  } catch (error) {
    await stop();
    throw error;
  }
  return { endpoint, stop };
}
