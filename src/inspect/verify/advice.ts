// Advice on layouts that are valid, but make a file slow or large.

import { keyKindOf } from '../../expr/keys.js'
import { statsOfChunk } from '../../expr/statistics.js'
import type { Chunk } from '../chunk.js'

const MB = 1e6
/** A row group is tiny if it is below both, and huge if it is above either. */
const TINY_GROUP = { rows: 10_000, bytes: MB }
const HUGE_GROUP = { rows: 20_000_000, bytes: 1000 * MB }
const HUGE_PAGE_BYTES = 16 * MB
const SMALL_FILES = { count: 100, bytes: MB }

const REASONS = {
  'small files': 'under 1 MB, each costs more to open than to read. Merge them.',
  'tiny row groups': 'they swell the footer and spoil compression. Aim at 100,000 rows or more.',
  'huge row groups': 'over 1 GB or 20 million rows, statistics skip little, and many readers hold one whole.',
  'huge pages': 'a reader decompresses over 16 MB even for one row. Aim at 1 MB.',
  'no compression': 'Snappy costs little time, and Zstandard saves more room.',
  'no statistics': 'with no usable minimum and maximum, a filter skips no row group.',
  'no page index': 'a filter or an offset cannot skip pages within a row group.',
}

type Things = 'files' | 'row groups' | 'column chunks'

/** A remark on a layout that is valid, but makes files slow or large. `marquet convert` rewrites a file without it. */
export interface Advice {
  /** A fixed name for the kind of advice. */
  readonly topic: keyof typeof REASONS
  /** How much is affected, and why it matters. */
  readonly message: string
}

export class Adviser {
  readonly #all = { files: 0, 'row groups': 0, 'column chunks': 0 }
  readonly #found = new Map<Advice['topic'], { count: number; things: Things }>()

  noteFile(bytes: number): void {
    this.#note('files', { 'small files': bytes < SMALL_FILES.bytes })
  }

  /** The last row group of a file holds what is left, and may be any size. */
  noteRowGroup(rows: number, uncompressedBytes: number, isLast: boolean): void {
    this.#note('row groups', {
      'tiny row groups': !isLast && rows < TINY_GROUP.rows && uncompressedBytes < TINY_GROUP.bytes,
      'huge row groups': rows > HUGE_GROUP.rows || uncompressedBytes > HUGE_GROUP.bytes,
    })
  }

  noteChunk({ stored, leaf }: Chunk, largestPageBytes: number): void {
    const { codec, statistics = {}, numValues = 0 } = stored.metaData ?? {}
    const { min, nullCount } = statsOfChunk(statistics, numValues, leaf)
    const { elementLevels, hasKnownOrder } = leaf.column
    const canBeBounded = elementLevels.length === 0 && hasKnownOrder && keyKindOf(leaf.field.type) !== undefined
    this.#note('column chunks', {
      'huge pages': largestPageBytes > HUGE_PAGE_BYTES,
      'no compression': codec === 'UNCOMPRESSED',
      'no statistics': canBeBounded && min === undefined && nullCount !== numValues,
      'no page index': !stored.offsetIndexOffset,
    })
  }

  get advice(): Advice[] {
    const least: Partial<Record<Advice['topic'], number>> = {
      'small files': SMALL_FILES.count,
      'tiny row groups': this.#all['row groups'] / 2,
    }
    return Array.from(this.#found).flatMap(([topic, { count, things }]) => {
      const [some, all] = [count, this.#all[things]].map(number => number.toLocaleString('en-US'))
      const message = `${topic[0].toUpperCase()}${topic.slice(1)} (${some} of ${all} ${things}): ${REASONS[topic]}`
      return count >= (least[topic] ?? 1) ? { topic, message } : []
    })
  }

  #note(things: Things, applies: Partial<Record<Advice['topic'], boolean>>): void {
    this.#all[things]++
    for (const topic of Object.keys(applies) as Advice['topic'][])
      if (applies[topic]) this.#found.set(topic, { things, count: (this.#found.get(topic)?.count ?? 0) + 1 })
  }
}
