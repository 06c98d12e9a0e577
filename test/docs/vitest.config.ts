import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/docs/*.test.ts'], testTimeout: 60_000, hookTimeout: 120_000 },
})
