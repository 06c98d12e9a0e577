import { checkBatchBytes, type PageLimits } from '../base/limits.js'
import type { Quirks } from '../format/quirks.js'
import { checkVectorBytes } from '../vector/vector.js'
import type { Region } from '../wasm/arena.js'
import type { Kernels } from '../wasm/kernels.js'
import type { Workspace } from '../wasm/workspace.js'

export interface DecodeOptions {
  readonly quirks: Quirks
  readonly verifyChecksums: boolean
  readonly limits: PageLimits
  /** Called when a data page is decompressed. */
  readonly onPageRead: () => void
}

/** Where a leaf has the values of one batch. */
export interface ValueRegions {
  readonly values: Region
  readonly offsets: Region
  readonly indices: Region
  /** For values whose vector differs from what Parquet stores. */
  readonly converted: Region
}

export function valueRegionsIn(workspace: Workspace): ValueRegions {
  return {
    values: workspace.region(),
    offsets: workspace.region(),
    indices: workspace.region(),
    converted: workspace.region(),
  }
}

/** What the readers of one task share. They run one at a time, so one set of scratch regions serves them all. */
export class DecodeContext {
  readonly workspace: Workspace
  readonly kernels: Kernels
  readonly options: DecodeOptions
  /** For compressed bytes on their way to a codec. */
  readonly staging: Region

  /** For the leaves whose values are copied out as soon as they are read. */
  readonly sharedRegions: ValueRegions

  /** Each holds something only until the function that filled it returns. */
  readonly scratch: readonly [Region, Region, Region]

  /** The bytes of the vectors that the batch at hand has so far. */
  batchBytes = 0

  constructor(workspace: Workspace, options: DecodeOptions) {
    this.workspace = workspace
    this.kernels = workspace.kernels
    this.options = options
    this.staging = workspace.region()
    this.sharedRegions = valueRegionsIn(workspace)
    this.scratch = [workspace.region(), workspace.region(), workspace.region()]
    workspace.heap.limits = options.limits
  }

  /** Gives `bytes` back if a vector of that size fits in the batch at hand, and otherwise throws. */
  readonly checkRoom = (bytes: number): number => {
    checkBatchBytes('a row', this.batchBytes + bytes, this.options.limits)
    return checkVectorBytes(bytes)
  }
}
