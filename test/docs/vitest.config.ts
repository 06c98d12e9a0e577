import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/docs/*.test.ts'],
    globalSetup: 'test/services/redis.ts',
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
})
