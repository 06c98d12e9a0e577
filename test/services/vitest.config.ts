import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/services/*.test.ts'],
    globalSetup: ['test/services/minio.ts', 'test/services/redis.ts'],
    testTimeout: 180_000,
  },
})
