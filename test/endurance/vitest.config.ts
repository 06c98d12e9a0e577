import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/endurance/*.test.ts'], testTimeout: 900_000 },
})
