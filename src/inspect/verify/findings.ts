import { type ErrorCode, type ErrorPlace, MarquetError, SourceError, withPlace } from '../../base/errors.js'

/** Faults beyond this many are counted, but not listed. */
const MAX_LISTED_FAULTS = 1000

/** Something that is wrong with a file, or that could not be checked. */
export interface Fault {
  /** `CORRUPT_FILE` for damage. Any other code says why a part could not be fetched, decrypted or decoded here. */
  readonly code: ErrorCode
  /** What is wrong, and where. */
  readonly message: string
  /** The file, column, row group and page, as far as they are known. */
  readonly place: ErrorPlace
}

/** How many of each thing were found, and compared with the data. */
export interface Checked {
  /** Files that were opened. */
  files: number
  /** Row groups that were read. */
  rowGroups: number
  /** Rows, before a table's deletes. */
  rows: number
  /** Pages that were read. */
  pages: number
  /** Pages that have a checksum. */
  checksums: number
  /** Statistics of chunks and of page headers. */
  statistics: number
  /** Offset indexes that were compared with the pages. */
  offsetIndexes: number
  /** Column indexes that were compared with the values. */
  columnIndexes: number
  /** Bloom filters that were probed with the values. */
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

  fault(reason: string, place: ErrorPlace, code: ErrorCode = 'CORRUPT_FILE'): void {
    if (this.faultCount++ < MAX_LISTED_FAULTS) this.faults.push({ code, message: withPlace(reason, place), place })
  }

  merge({
    checked,
    faults,
    faultCount,
  }: Pick<Readonly<Findings>, 'checked' | 'faultCount'> & { readonly faults: readonly Fault[] }): void {
    for (const name of Object.keys(checked) as (keyof Checked)[]) this.checked[name] += checked[name]
    this.faults.push(...faults.slice(0, MAX_LISTED_FAULTS - this.faults.length))
    this.faultCount += faultCount
  }

  /** Runs `work`. Damage that it meets is recorded as a fault and gives undefined, so that verifying goes on. */
  async attempt<T>(place: ErrorPlace, work: () => Promise<T> | T): Promise<T | undefined> {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof MarquetError)) throw error
      // A file that cannot be fetched is one fault, rather than one for each of its parts.
      if (error instanceof SourceError && place.rowGroup !== undefined) throw error
      this.fault(error.reason, { ...place, ...error.place }, error.code)
      return undefined
    }
  }
}
