// Field readers under row selections and skips, on which page skipping, filters and deletes stand.

import fc from 'fast-check'
import { expect, it } from 'vitest'
import { arbitraryFile, type FileLimits } from '../support/arbitrary-file.js'
import { driveField, type Step } from '../support/field-driver.js'
import { range } from '../support/reading.js'

function arbitraryStep(maxSpan: number): fc.Arbitrary<Step> {
  return fc.oneof(fc.nat(9), fc.noBias(fc.nat(maxSpan))).chain(span => {
    const offsets = range(span)
    const few = fc.subarray(offsets, { maxLength: Math.min(span, 4) })
    const many = fc.integer({ min: 1, max: 7 }).map(stride => offsets.filter(row => row % stride !== 1))
    return fc.oneof(fc.constant<Step>({ action: 'skip', span }), fc.constant<Step>({ action: 'read', span }), {
      arbitrary: fc.oneof(few, few, many).map((rows): Step => ({ action: 'read', span, rows })),
      weight: 3,
    })
  })
}

/** Cuts the steps off at the last row, and tells which rows each read wants. */
function fitTo(rowCount: number, unbounded: readonly Step[]): { steps: Step[]; wanted: number[][] } {
  const steps: Step[] = []
  const wanted: number[][] = []
  let start = 0
  for (const step of unbounded) {
    const span = Math.min(step.span, rowCount - start)
    const rows = step.rows?.filter(row => row < span)
    steps.push({ ...step, span, rows })
    if (step.action === 'read') wanted.push((rows ?? range(span)).map(row => start + row))
    start += span
  }
  return { steps, wanted }
}

function arbitraryCase(limits: FileLimits & { maxRows: number }) {
  return fc.record({
    file: arbitraryFile({ minRows: 1, ...limits, maxColumns: 1, options: { rowGroupRows: undefined } }),
    moves: fc.array(arbitraryStep(limits.maxRows / 2), { minLength: 2, maxLength: 12 }),
    windowBytes: fc.constantFrom(1, 2000, 1 << 20),
  })
}

it.each([
  ['flat columns', { depth: 0, maxRows: 120 }, 150],
  ['nested columns', { depth: 3, maxRows: 60 }, 150],
  // Short gaps are decoded and dropped, so only long ones make a decoder skip within a read.
  ['long flat columns', { depth: 0, minRows: 1500, maxRows: 3000 }, 40],
  ['long nested columns', { depth: 1, minRows: 1500, maxRows: 3000 }, 25],
])('picks the selected rows of %s', async (_, limits, numRuns) => {
  await fc.assert(
    fc.asyncProperty(arbitraryCase(limits), async ({ file: { bytes, schema, rows }, moves, windowBytes }) => {
      const { steps, wanted } = fitTo(rows.length, moves)
      const { reads } = await driveField(bytes, steps, windowBytes)
      expect(reads).toStrictEqual(wanted.map(picks => picks.map(row => rows[row][schema[0].name])))
    }),
    { seed: 1, numRuns },
  )
})

it('decodes only the pages of a flat column that hold a wanted row', async () => {
  await fc.assert(
    fc.asyncProperty(arbitraryCase({ depth: 0, maxRows: 400 }), async ({ file, moves, windowBytes }) => {
      const rowsPerPage = Number(file.options.columns?.[file.schema[0].name].pageSlots)
      const { steps, wanted } = fitTo(file.rows.length, moves)
      const { pagesDecoded } = await driveField(file.bytes, steps, windowBytes)
      expect(pagesDecoded).toBe(new Set(wanted.flat().map(row => Math.floor(row / rowsPerPage))).size)
    }),
    { seed: 2, numRuns: 100 },
  )
})
