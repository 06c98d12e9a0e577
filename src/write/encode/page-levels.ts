// The repetition and definition levels of the page that is being filled.

import type { Region } from '../../wasm/arena.js'
import type { Address } from '../../wasm/kernels.js'
import type { Leaf } from '../schema/leaves.js'
import type { EncodeContext } from './context.js'
import { bitWidthOf } from './encodings.js'
import type { Gaps, Shredded } from './shred.js'

interface Levels {
  readonly kind: 'repetition' | 'definition'
  readonly maximum: number
  /** Those of the page's first slots, up to its last sparse rows, as the page will have them. */
  readonly runs: Region
  runBytes: number
  /** Those of the slots after them, in 32 bits each. */
  readonly plain: Region
}

/** A run's header and value, with what a kernel stores past them. */
const MAX_RUN_BYTES = 9

export class PageLevels {
  slots = 0
  readonly #context: EncodeContext
  readonly #levels: readonly Levels[]
  #plainSlots = 0
  /** False while each of those has a value, and no list is above it. Their levels are then not kept. */
  #hasPlain = false

  constructor(context: EncodeContext, { maxRepetition, maxDefinition }: Leaf) {
    const { arena } = context
    const maxima = [
      ['repetition', maxRepetition],
      ['definition', maxDefinition],
    ] as const
    this.#context = context
    this.#levels = maxima
      .filter(([, maximum]) => maximum > 0)
      .map(([kind, maximum]) => ({ kind, maximum, runs: arena.region(), runBytes: 0, plain: arena.region() }))
  }

  get heldBytes(): number {
    return this.#levels.reduce((sum, { runBytes }) => sum + runBytes + 4 * this.#plainSlots, 0)
  }

  add(shredded: Shredded): void {
    this.slots += shredded.slots
    if (shredded.gaps) this.#addRuns(shredded, shredded.gaps)
    else this.#addPlain(shredded)
  }

  /** Encodes the levels, each kind after its length, and starts the next page's. */
  take(): Uint8Array {
    const { arena, kernels, body } = this.#context
    const count = this.#plainSlots
    const start = body.reserve(this.#levels.reduce((sum, { runBytes }) => sum + runBytes + 5 * count + 64, 0))
    let end = start
    for (const levels of this.#levels) {
      const { maximum, runs, plain } = levels
      const width = bitWidthOf(maximum)
      let length = levels.runBytes
      arena.copy(end + 4, runs.address, length)
      if (this.#hasPlain) length += kernels.encodeHybrid(plain.address, count, width, end + 4 + length)
      else if (count > 0) length += kernels.encodeRun(maximum, count, width, end + 4 + length)
      arena.view.setInt32(end, length, true)
      end += 4 + length
      levels.runBytes = 0
    }
    this.slots = this.#plainSlots = 0
    this.#hasPlain = false
    return arena.copyOut(Uint8Array, start, end - start)
  }

  #addPlain(shredded: Shredded): void {
    const { arena } = this.#context
    const [held, added] = [this.#plainSlots, shredded.slots]
    for (const { kind, plain, maximum } of this.#hasPlain || shredded.definition ? this.#levels : []) {
      const start = plain.reserve(4 * (held + added), this.#hasPlain ? 4 * held : 0)
      const levels = new Uint32Array(arena.bytes.buffer, start, held + added)
      if (!this.#hasPlain) levels.fill(maximum, 0, held)
      if (shredded[kind]) arena.copy(start + 4 * held, shredded[kind], 4 * added)
      else levels.fill(maximum, held)
    }
    this.#hasPlain ||= shredded.definition !== 0
    this.#plainSlots += added
  }

  /** The slots before them become runs too, since only a page's last bit-packed group may be short. */
  #addRuns(shredded: Shredded, { rows, positions, level }: Gaps): void {
    const { kernels, scratch } = this.#context
    const { slots, repetition } = shredded
    const count = this.#plainSlots
    const at = scratch[0].loadArray(positions)
    for (const levels of this.#levels) {
      const { kind, maximum, runs, runBytes, plain } = levels
      const width = bitWidthOf(maximum)
      const mostRuns = (this.#hasPlain ? count : 1) + slots + positions.length + 1
      const start: Address = runs.reserve(runBytes + MAX_RUN_BYTES * mostRuns, runBytes)
      let end = start + runBytes
      if (this.#hasPlain) end += kernels.encodeRuns(plain.address, count, 0, 0, 0, 0, 0, width, end)
      else if (count > 0) end += kernels.encodeRun(maximum, count, width, end)
      const gap = kind === 'definition' ? level : 0
      end += kernels.encodeRuns(shredded[kind], slots, repetition, at, rows.start, rows.end, gap, width, end)
      levels.runBytes = end - start
    }
    this.slots += rows.end - rows.start - positions.length
    this.#plainSlots = 0
    this.#hasPlain = false
  }
}
