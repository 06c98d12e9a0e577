import { afterEach, beforeEach, expect, it, vi } from 'vitest'
import { acquireForTable, releaseFromTable } from '../../src/scan/aggregate/table-memory.js'
import type { Workspace } from '../../src/wasm/workspace.js'

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => {
  vi.runAllTimers()
  vi.useRealTimers()
})

async function usedFor(bytes: number): Promise<Workspace> {
  const workspace = await acquireForTable()
  workspace.region().reserve(bytes)
  releaseFromTable(workspace)
  return workspace
}

it('gives the workspace of a large table to the next, until a small one has had it', async () => {
  const large = await usedFor(150 << 20)
  const later = [await usedFor(150 << 20), await usedFor(1000), await usedFor(1000)]
  expect(later.map(workspace => workspace === large)).toEqual([true, true, false])
})

it('gives it up after a second', async () => {
  const large = await usedFor(150 << 20)
  vi.advanceTimersByTime(1000)
  expect((await usedFor(1000)) === large).toBe(false)
})
