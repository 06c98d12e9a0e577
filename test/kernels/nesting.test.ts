import { expect, test } from 'vitest'
import { packBits } from '../support/writer/index.js'
import {
  drawPath,
  drawRecords,
  maxDefinition,
  maxRepetition,
  type Occurrences,
  type Path,
  placeLevels,
  shred,
} from './dremel.js'
import { forGuardedSeeds, kernels } from './guarded-memory.js'
import { offsetsOf } from './offsets.js'
import { times } from './random.js'

/** The entries of the field under `above`, as Arrow has them: a null struct keeps one, and an empty list none. */
function entriesUnder(above: Path, records: Occurrences[]): Occurrences[] {
  return above.reduce(
    (entries, field) => (field === 'REPEATED' ? entries.flat() : entries.map(entry => entry[0] ?? [])),
    records,
  )
}

function levelsUnder(above: Path): [depth: number, entryLevel: number] {
  return [maxRepetition(above), maxDefinition(above.slice(0, above.lastIndexOf('REPEATED') + 1))]
}

test('buildValidity marks the entries that are there, for every field that does not repeat', () => {
  forGuardedSeeds(300, (memory, random) => {
    const path = drawPath(random, 4, 'OPTIONAL')
    const records = drawRecords(random, path)
    const slots = shred(path, records)
    const levels = placeLevels(memory, path, slots)
    for (const [position, field] of path.entries()) {
      if (field === 'REPEATED') continue
      const above = path.slice(0, position)
      const bits = entriesUnder(above, records).map(entry => entry.length)
      const target = memory.output(Math.ceil(slots.length / 8))
      expect(kernels.buildValidity(...levels, ...levelsUnder(above), maxDefinition([...above, field]), target)).toBe(
        bits.length,
      )
      memory.expectBytes(target, packBits(bits, 1))
    }
  })
})

test('buildOffsets divides the elements, for every field that repeats', () => {
  forGuardedSeeds(300, (memory, random) => {
    const path = drawPath(random, 4, 'REPEATED')
    const records = drawRecords(random, path)
    const slots = shred(path, records)
    const levels = placeLevels(memory, path, slots)
    for (const [position, field] of path.entries()) {
      if (field !== 'REPEATED') continue
      const above = path.slice(0, position)
      const lengths = entriesUnder(above, records).map(entry => entry.length)
      const target = memory.output(4 * slots.length + 4)
      expect(kernels.buildOffsets(...levels, ...levelsUnder(above), maxDefinition(above) + 1, target)).toBe(
        lengths.length,
      )
      expect(memory.read(Int32Array, target, lengths.length + 1)).toEqual(offsetsOf(lengths))
    }
  })
})

test('countBits counts no bit past the length', () => {
  forGuardedSeeds(300, (memory, random) => {
    const length = random.pick([random.size(500), 64 * random.size(4)])
    const bits = times(length + 7, () => random.between(0, 1))
    expect(kernels.countBits(memory.input(packBits(bits, 1)), length)).toBe(
      bits.slice(0, length).filter(Boolean).length,
    )
  })
})
