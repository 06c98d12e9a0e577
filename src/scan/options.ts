// The options of a scan and of its methods, and their checks.

import {
  aBoolean,
  aFunction,
  anAbortSignal,
  checkInteger,
  integerFrom,
  invalidArgument,
  type OptionCheck,
  optionsOf,
} from '../base/arguments.js'
import type { AggregateRequest } from './aggregate/functions.js'
import { checkPushdown, type PushdownOptions } from './pushdown.js'
import type { ScanStats } from './stats.js'

/** How a scan runs. None of these options changes its rows. */
export interface ScanOptions {
  /**
   * The most threads to decode on, counting the calling one: 2 means the caller and one worker. The default is one for
   * each core, up to 8, in browsers too. In a Linux container the CPU quota, rounded up, counts as the number of cores.
   * A number that you give may exceed all of these.
   *
   * Where workers cannot start, as in a single-file bundle, the scan runs on the calling thread. To test with workers on
   * small files, set `MARQUET_FORCE_THREADS=1` in the environment.
   *
   * Node reserves about 10 GB of addresses, though no memory, for each WebAssembly instance. Under a lower `ulimit -v`, a
   * scan throws {@link LimitExceededError} unless Node runs with `--disable-wasm-trap-handler`. Under any such limit, the
   * default is at most one thread for each 16 GiB of it.
   */
  readonly threads?: number
  /**
   * The most rows in a batch. The default is 65,536, or 8,192 where the rows become objects or JSON. Batches of wide or
   * filtered rows have fewer, and so does the last of a row group.
   */
  readonly batchSize?: number
  /** For files whose writer you distrust: `false` takes no shortcut, and an object switches off some. */
  readonly pushdown?: boolean | PushdownOptions
  /** Stops decoding as well as I/O. The run rejects with the signal's reason. */
  readonly signal?: AbortSignal
  /** Called with the figures so far after each batch of rows, whether or not any passed the filter. */
  readonly onProgress?: (stats: ScanStats) => void
  /** Called once with the figures of each run, when it ends, fails or is left early. */
  readonly onStats?: (stats: ScanStats) => void
}

/** How {@link Scan.batches} hands its batches over. */
export interface BatchOptions {
  /**
   * Lets a batch's memory be used again as soon as you ask for the next one, which is faster. To keep rows for longer,
   * copy them with the batch's `slice`.
   */
  readonly reuse?: boolean
}

/** How {@link Scan.sample} chooses its rows. */
export interface SampleOptions {
  /**
   * A whole number, 0 or more, that makes the sample repeatable. Without it, a seed is drawn when `sample` is called, so
   * each run of that scan still gives the same rows.
   */
  readonly seed?: number
}

/** How a scan is divided into tasks. */
export interface PlanOptions {
  /**
   * Roughly how many stored bytes each task reads. The default is 128 MiB. A task never splits a row group, and never
   * reads more than one file.
   */
  readonly targetBytes?: number
}

export const SCAN_CHECKS: Record<keyof ScanOptions, OptionCheck> = {
  threads: integerFrom(1),
  batchSize: integerFrom(1),
  pushdown: checkPushdown,
  signal: anAbortSignal,
  onProgress: aFunction,
  onStats: aFunction,
}
export const checkScanOptions: OptionCheck = optionsOf<ScanOptions>(SCAN_CHECKS)
export const checkBatchOptions: OptionCheck = optionsOf<BatchOptions>({ reuse: aBoolean })
export const checkSampleOptions: OptionCheck = optionsOf<SampleOptions>({ seed: integerFrom(0) })

const aListOfColumns: OptionCheck = (name, value) => {
  if (!Array.isArray(value)) throw invalidArgument(name, 'an array of columns', value)
}
export const checkAggregateOptions: OptionCheck = optionsOf<{ groupBy: unknown }>({ groupBy: aListOfColumns })
const REQUEST_CHECKS = { aggregate: () => {}, groupBy: aListOfColumns }
export const checkExplainOptions: OptionCheck = optionsOf<AggregateRequest>(REQUEST_CHECKS)
export const checkPlanOptions: OptionCheck = optionsOf<AggregateRequest & PlanOptions>({
  ...REQUEST_CHECKS,
  targetBytes: integerFrom(1),
})

/** Checks the positions that `take` is given, and copies them. */
export function positionsOf(given: ArrayLike<unknown>): Float64Array {
  if (typeof given !== 'object' || given?.length === undefined)
    throw invalidArgument('the positions', 'an array', given)
  return new Float64Array(given.length).map((_, i) => {
    const position = given[i]
    return checkInteger('a position', typeof position === 'bigint' ? Number(position) : position, 0)
  })
}
