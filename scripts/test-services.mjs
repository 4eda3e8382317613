// Runs the suites in tests/services/, or those that the arguments name. Each installs, starts and stops its own server.
import { spawnSync } from 'node:child_process';

const { status } = spawnSync('npx', ['vitest', 'run', '--mode', 'services', ...process.argv.slice(2)], {
  stdio: 'inherit',
  // Without this, a test that lacked its dummy keys would ask a cloud's metadata address for some.
  env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
});
process.exitCode = status ?? 1;
