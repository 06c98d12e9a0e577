import { type ColumnProfile, profile } from '../../src/inspect/index.js'
import type { ScanOptions } from '../../src/scan/options.js'
import type { Scan } from '../../src/scan/scan.js'
import { formatPath } from '../../src/schema/path.js'
import { scanOf } from './query.js'
import type { Version } from './source.js'

export const SAMPLE_ROWS = 10_000

/** Each is counted in a few milliseconds, between which the page can answer. */
const BATCH_ROWS = 16_384

export interface Profiled {
  readonly profile: ColumnProfile
  readonly rows: number
}

/** Profiles one leaf over the rows that `narrow` leaves. */
export async function profileLeaf(
  version: Version,
  names: readonly string[],
  narrow: (scan: Scan) => Scan,
  options: ScanOptions,
): Promise<Profiled> {
  let rows = 0
  const scan = scanOf(version, { ...options, batchSize: BATCH_ROWS, onStats: stats => (rows = stats.rows) })
  // A map brings its keys and values together.
  const profiles = await profile(narrow(scan.select(names)))
  return { profile: profiles.find(({ column }) => column === formatPath(names)) as ColumnProfile, rows }
}

type Wanted = ReadonlyMap<readonly string[], (sample: Profiled) => void>

/** Profiles of the first rows. They are made one at a time, so as to leave room for the grid. */
export class Samples {
  readonly #version: Version
  readonly #signal: AbortSignal
  readonly #made = new Map<string, Promise<Profiled>>()
  readonly #tried = new Set<readonly string[]>()
  #wanted: Wanted = new Map()
  #isWorking = false

  constructor(version: Version, signal: AbortSignal) {
    this.#version = version
    this.#signal = signal
  }

  of(names: readonly string[]): Promise<Profiled> {
    const path = formatPath(names)
    const sample =
      this.#made.get(path) ??
      profileLeaf(this.#version, names, scan => scan.limit(SAMPLE_ROWS), { signal: this.#signal })
    this.#made.set(path, sample)
    sample.catch(() => this.#made.delete(path))
    return sample
  }

  /** The leaves in view, in place of those before. Each is heard of once, and a failure only by those who ask with `of`. */
  want(leaves: Wanted): void {
    this.#wanted = leaves
    if (!this.#isWorking) void this.#work()
  }

  async #work(): Promise<void> {
    this.#isWorking = true
    while (!this.#signal.aborted) {
      const [names, onMade] = [...this.#wanted].find(([names]) => !this.#tried.has(names)) ?? []
      if (!names) break
      this.#tried.add(names)
      await this.of(names).then(onMade, () => {})
    }
    this.#isWorking = false
  }
}
