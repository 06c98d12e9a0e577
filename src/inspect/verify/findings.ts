import { type ErrorPlace, MarquetError, withPlace } from '../../base/errors.js'

/** Past these, faults are only counted. */
const MAX_LISTED_FAULTS = 1000

export interface Fault {
  /** With its place. */
  readonly message: string
  readonly place: ErrorPlace
}

/** How many of each were found, and compared with the data. */
export interface Checked {
  files: number
  rowGroups: number
  rows: number
  pages: number
  checksums: number
  /** Those of chunks, and of page headers. */
  statistics: number
  offsetIndexes: number
  columnIndexes: number
  bloomFilters: number
}

export class Findings {
  readonly checked: Checked = {
    files: 0,
    rowGroups: 0,
    rows: 0,
    pages: 0,
    checksums: 0,
    statistics: 0,
    offsetIndexes: 0,
    columnIndexes: 0,
    bloomFilters: 0,
  }
  readonly faults: Fault[] = []
  faultCount = 0

  fault(reason: string, place: ErrorPlace): void {
    if (this.faultCount++ < MAX_LISTED_FAULTS) this.faults.push({ message: withPlace(reason, place), place })
  }

  /** One damaged part does not end the search for others. Undefined if `work` met one. */
  async attempt<T>(place: ErrorPlace, work: () => Promise<T> | T): Promise<T | undefined> {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof MarquetError)) throw error
      this.fault(error.reason, { ...place, ...error.place })
      return undefined
    }
  }
}
