import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/browser/*.test.ts'],
    setupFiles: 'test/support/no-proxies.ts',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
