import type { RowsKept } from '../../scan/lineage.js'
import type { SortedCategories } from '../../scan/preview.js'
import type { Region } from '../../wasm/arena.js'
import type { CompressQueue } from '../compress/queue.js'
import type { EncodeArena, EncodeKernels } from './kernels.js'

/** Long work, which pauses often, so that whoever runs it can let the event loop turn. */
export type Steps<Result = void> = Generator<void, Result, void>

export function runAtOnce(steps: Steps): void {
  for (const _ of steps);
}

export interface PageLimits {
  pageRows: number
  readonly pageBytes: number
  readonly pageVersion?: 1 | 2
}

/** What is known of where a file's rows come from. */
export interface KnownSource {
  readonly rowsKept: RowsKept
  readonly sortedCategories?: SortedCategories
}

/** What the columns of one file share. */
export class EncodeContext {
  readonly arena: EncodeArena
  readonly kernels: EncodeKernels
  readonly queue: CompressQueue
  readonly limits: PageLimits
  readonly source: KnownSource
  /** Scratch regions, whose contents do not last from one call to the next. */
  readonly scratch: readonly [Region, Region, Region]
  /** The page that is being put together. */
  readonly body: Region
  /** Its values' positions in the dictionary. */
  readonly ids: Region

  constructor(arena: EncodeArena, queue: CompressQueue, limits: PageLimits, source: KnownSource) {
    this.source = source
    this.arena = arena
    this.kernels = arena.kernels
    this.queue = queue
    this.limits = limits
    this.scratch = [arena.region(), arena.region(), arena.region()]
    this.body = arena.region()
    this.ids = arena.region()
  }
}
