/** What one run of a scan has read, as `onStats` and `onProgress` report it. */
export interface ScanStats {
  /**
   * The rows that were returned or aggregated. After `groups`, `distinct`, `take` or `sample`, it counts those of that
   * step.
   */
  rows: number
  /** The bytes that were read, including footers and indexes unless an earlier scan had kept them. */
  bytesRead: number
  /** The data files that were opened. */
  filesRead: number
  /** The row groups of which a data page was decoded. */
  rowGroupsRead: number
  /** The data pages that were decoded. */
  pagesRead: number
}

export const noStats = (): ScanStats => ({ rows: 0, bytesRead: 0, filesRead: 0, rowGroupsRead: 0, pagesRead: 0 })

export function addStats(total: ScanStats, added: ScanStats): void {
  for (const figure of Object.keys(noStats()) as (keyof ScanStats)[]) total[figure] += added[figure]
}

/** Keeps a run's figures. A file or row group that is visited twice counts once. */
export class StatsKeeper {
  readonly stats: ScanStats = noStats()
  readonly #seen = new WeakSet<object>()
  readonly #onProgress: ((stats: ScanStats) => void) | undefined

  constructor(onProgress?: (stats: ScanStats) => void) {
    this.#onProgress = onProgress
  }

  /** Counts rows, of which there may be none, and reports the progress. */
  advance(rows: number): void {
    this.stats.rows += rows
    this.#onProgress?.({ ...this.stats })
  }

  countFile(file: object, bytes: number): void {
    this.stats.bytesRead += bytes
    if (this.#isNew(file)) this.stats.filesRead++
  }

  meterFor(rowGroup: object): (bytes: number, pages: number) => void {
    return (bytes, pages) => {
      this.stats.bytesRead += bytes
      this.stats.pagesRead += pages
      if (pages > 0 && this.#isNew(rowGroup)) this.stats.rowGroupsRead++
    }
  }

  #isNew(thing: object): boolean {
    return !this.#seen.has(thing) && Boolean(this.#seen.add(thing))
  }
}
