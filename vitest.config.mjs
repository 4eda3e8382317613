import { configDefaults, defineConfig } from 'vitest/config';
import { assemblyInTests } from './scripts/assembly.mjs';

// `npm run test:services` sets the mode. Those tests need servers, so `npm test` leaves them out.
const SERVICE_TESTS = 'tests/services/**/*.test.mjs';

export default defineConfig(({ mode }) => ({
  plugins: [assemblyInTests],
  test: {
    ...(mode === 'services'
      ? { include: [SERVICE_TESTS], fileParallelism: false, hookTimeout: 600_000 }
      : { exclude: [...configDefaults.exclude, SERVICE_TESTS], maxWorkers: '100%' }),
    testTimeout: 120_000,
    setupFiles: ['tests/support/check-plans.mjs'],
    // Tests run the built package, since workers cannot load TypeScript.
    server: { deps: { external: [/\/dist\//] } },
  },
}));
