import { defineConfig } from 'vitest/config'

// These need the conformance suite beside the checkout, in ../shared.
export default defineConfig({ test: { include: ['test/conformance/*.test.ts'] } })
