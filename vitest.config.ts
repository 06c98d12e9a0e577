import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/{browser,conformance,docs,endurance,runtimes,services}/**', 'test/compat/peers/**'],
    setupFiles: 'test/support/no-proxies.ts',
    testTimeout: 60_000,
  },
})
