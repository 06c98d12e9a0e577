import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/services/catalog/*.test.ts'],
    setupFiles: 'test/support/no-proxies.ts',
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
})
