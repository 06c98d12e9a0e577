import { refuseSurplus } from '../../base/arguments.js'
import { KeySpace } from '../../expr/key-space.js'
import type { Scan } from '../../scan/scan.js'
import { noStats, type ScanStats } from '../../scan/stats.js'
import type { Table } from '../../scan/table.js'
import type { Field } from '../../schema/field.js'
import { Workspace } from '../../wasm/workspace.js'
import { EntrySpace } from '../entries.js'
import { checkScan } from '../files.js'
import type { ColumnProfile } from '../summaries.js'
import { type FieldProfiler, isContainer, KeptVectors, profilerOf } from './profilers.js'

/** The values that are counted exactly, in all columns together and in each. */
const ALL_CAPACITY = 1 << 19
const [LEAST_CAPACITY, MOST_CAPACITY] = [256, 8192]
/** Up to so many bytes of numbers are kept for their histograms, rather than read twice. */
const KEPT_BYTES = 64 << 20
/** Kept vectors are binned for this long at a time, so that a page can answer and a signal can come. */
const TURN_MS = 20

const countLeaves = (fields: readonly Field[]): number =>
  fields.reduce((sum, field) => sum + (isContainer(field) ? countLeaves(field.children) : 1), 0)

/** Groups and distinct rows come in no set order, so a second run might give others. They fit in memory anyway. */
const isRepeatable = ({ input, merged }: Table): boolean =>
  !merged && (!input || (!input.request && !input.isDistinct && isRepeatable(input.table)))

async function feed(
  step: 'add' | 'bin',
  scan: Scan<unknown, unknown>,
  profilers: ReadonlyMap<string, FieldProfiler>,
): Promise<void> {
  const { fields } = scan.output
  for await (const { contents } of scan.batches()) {
    await Workspace.use(workspace => {
      const keySpace = new KeySpace(workspace)
      for (const [i, { name }] of fields.entries()) profilers.get(name)?.feed(step, contents.vectors[i], keySpace)
    })
  }
}

async function binKept(kept: NonNullable<KeptVectors['vectors']>, signal: AbortSignal | undefined): Promise<void> {
  let turnStart = performance.now()
  for (const [profiler, vectors] of kept) {
    for (const vector of profiler.needsBinning ? vectors : []) {
      await Workspace.use(workspace => profiler.bin(vector, new KeySpace(workspace)))
      if (performance.now() - turnStart < TURN_MS) continue
      await new Promise(resolve => setTimeout(resolve))
      signal?.throwIfAborted()
      turnStart = performance.now()
    }
  }
}

/** Reads again only the columns whose histograms are still to be counted. */
async function binAnew(scan: Scan<unknown, unknown>, profilers: ReadonlyMap<string, FieldProfiler>): Promise<void> {
  const { aliases } = scan.description.steps
  const columns = [...profilers]
    .filter(([, { parts }]) => parts.some(part => part.needsBinning))
    .flatMap(([name, { paths }]) => (aliases?.has([name]) ? [[name]] : paths))
  if (columns.length > 0) await feed('bin', (scan as Scan).select(...columns), profilers)
}

/** The figures of a second run, on top of the first's. Its rows, files and row groups have all been counted. */
const afterFirst = (first: ScanStats, { bytesRead, pagesRead }: ScanStats): ScanStats => ({
  ...first,
  bytesRead: first.bytesRead + bytesRead,
  pagesRead: first.pagesRead + pagesRead,
})

/**
 * Runs a scan, and describes the values of each of its leaf columns, and the lists, maps and structs that those are in.
 *
 * Nulls, bounds and histograms are always exact. So are the distinct count and the commonest values of a column with up to
 * 8,192 distinct values. With more than 64 columns that number shrinks, down to 256. Past it, `isExact` is false: the
 * distinct count has a standard error of 0.8%, and the commonest values come from a sample of one to two times that size.
 *
 * A histogram's edges follow from the column's range. So if a column is past that number, and the scan's numbers, dates and
 * times take more than 64 MiB, that column is read twice.
 */
export async function profile<Row, Whole>(scan: Scan<Row, Whole>): Promise<ColumnProfile[]> {
  refuseSurplus('profile', arguments, 1)
  checkScan(scan)
  await scan.ready()
  const { table, fields } = scan.output
  const capacity = Math.min(Math.max(Math.floor(ALL_CAPACITY / countLeaves(fields)), LEAST_CAPACITY), MOST_CAPACITY)
  const kept = new KeptVectors(isRepeatable(table) ? KEPT_BYTES : Number.POSITIVE_INFINITY)
  const resources = { space: await EntrySpace.create(), capacity, kept }
  const profilers = new Map(fields.map(field => [field.name, profilerOf(field, [], resources)]))
  const { description } = scan
  const { onProgress, onStats, signal } = description.options
  let stats = noStats()
  const reporting = (total: (run: ScanStats) => ScanStats): Scan<unknown, unknown> =>
    scan.another({
      ...description,
      options: {
        ...description.options,
        onProgress: onProgress && (run => onProgress(total(run))),
        onStats: run => (stats = total(run)),
      },
    })
  try {
    await feed(
      'add',
      reporting(run => run),
      profilers,
    )
    if (kept.vectors) await binKept(kept.vectors, signal)
    else
      await binAnew(
        reporting(run => afterFirst(stats, run)),
        profilers,
      )
  } finally {
    onStats?.(stats)
  }
  return [...profilers.values()].flatMap(profiler => profiler.profiles(table.values, []))
}
