import { createRequire } from 'node:module';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Vite would load graphql's development build for our code and Node its usual one for Yoga, and their classes differ.
  resolve: { alias: [{ find: /^graphql$/, replacement: createRequire(import.meta.url).resolve('graphql') }] },
  test: {
    dir: 'test',
    // test/install needs the npm registry, so it has a command of its own.
    include: ['*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    env: {
      // No result may depend on the machine's zone, so tests run far from UTC.
      TZ: 'Pacific/Auckland',
      // A folder that does not exist, so that no test downloads an extension.
      METRICUBE_EXTENSION_REPOSITORY: './no-extensions',
    },
  },
});
