// File calls go through the thread pool once they have proved slow. The clock is a mock, so nothing here is timed.

import { readdirSync, readSync } from 'node:fs'
import { expect, it, vi } from 'vitest'
import { open } from '../../src/index.js'
import { range } from '../support/reading.js'
import { firstColumn } from '../support/scanning.js'
import { treeMaker } from './trees.js'

const disk = vi.hoisted(() => ({ now: 0, msPerRead: 0 }))

vi.mock('node:fs', async original => {
  const fs = await original<typeof import('node:fs')>()
  function slowRead(...args: Parameters<typeof fs.readSync>): number {
    disk.now += disk.msPerRead
    return fs.readSync(...args)
  }
  return { ...fs, readSync: vi.fn(slowRead), readdirSync: vi.fn(fs.readdirSync) }
})

const tree = treeMaker()

it('blocks through a short delay, but not on a slow disk, until some time has passed', async () => {
  vi.spyOn(performance, 'now').mockImplementation(() => disk.now)
  const root = tree(Object.fromEntries(range(30).map(id => [`${100 + id}/a.parquet`, id])))
  async function blockingCalls(): Promise<number> {
    vi.clearAllMocks()
    expect(await firstColumn((await open(root)).scan())).toEqual(range(30))
    return vi.mocked(readSync).mock.calls.length + vi.mocked(readdirSync).mock.calls.length
  }
  const usual = await blockingCalls()
  expect(usual).toBeGreaterThanOrEqual(90)

  vi.mocked(readSync).mockImplementationOnce((...args) => {
    disk.now += 10
    return readSync(...args)
  })
  expect(await blockingCalls()).toBe(usual + 1)

  disk.msPerRead = 5
  expect(await blockingCalls()).toBeLessThan(40)
  expect(await blockingCalls()).toBe(0)

  Object.assign(disk, { now: disk.now + 10_000, msPerRead: 0 })
  expect(await blockingCalls()).toBe(usual)
})
