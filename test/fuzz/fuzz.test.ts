import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { collect } from '../support/reading.js'
import { CAPS, fuzz } from './harness/supervise.mjs'

it('ends every damaged input in a result or a MarquetError', { timeout: 600_000 }, async () => {
  const results = await collect(fuzz({ count: 10_000, seed: 0 }))
  expect(results.flatMap(({ findings }) => findings)).toEqual([])
  for (const { target, inputs, outcomes } of results.filter(({ inputs }) => inputs >= 100)) {
    expect(outcomes.read / inputs, `the share of ${target} that gets to the end`).toBeGreaterThan(0.02)
  }
})

it.each([
  ['trap', /memory access out of bounds/],
  ['wrapped', /RangeError: an accident/],
  ['overread', /a kernel read 1 bytes outside its ranges/],
  ['overwrite', /a kernel wrote 16 bytes outside its ranges/],
  ['stale', /depends on stale memory/],
  ['hang', /more than 1 s of CPU time/, { seconds: 1 }],
  ['hoard', /more than 300 MB/, { megabytes: 300 }],
  ['unsettled', /the process ended with code 13/],
])('finds a planted fault, and goes on after it: %s', async (target, finding, caps = {}) => {
  const entry = fileURLToPath(new URL('planted.ts', import.meta.url))
  const [{ findings }] = await collect(
    fuzz({ entry, targets: [target], seed: 7, count: 2, caps: { ...CAPS, ...caps } }),
  )
  expect(findings).toEqual([7, 8].map(seed => ({ target, seed, finding: expect.stringMatching(finding) })))
})
