import { defineConfig } from 'vitest/config';

// Tests run the built package, since workers cannot load TypeScript.
export default defineConfig({ test: { testTimeout: 120_000, server: { deps: { external: [/\/dist\//] } } } });
