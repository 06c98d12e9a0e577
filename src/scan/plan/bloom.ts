import type { Test } from '../../expr/filter.js'
import { convertKey, parseKey } from '../../expr/keys.js'
import { isAfterRebase } from '../../expr/statistics.js'
import { storedForms } from '../../expr/stored-keys.js'
import { blockOf } from '../../format/bloom-filter.js'
import { isJulian } from '../../format/quirks.js'
import { ticksPerDay } from '../../schema/promotion.js'
import type { StoredColumn } from '../../schema/stored-field.js'
import { Workspace } from '../../wasm/workspace.js'
import { bloomBlocksOf, SMALL_REMOTE_FILTER_BYTES } from './bloom-blocks.js'
import type { RowGroupView } from './row-group.js'

/** Among more keys than this, a filter nearly always has a false positive. */
const MAX_PROBES = 1000

/**
 * Where statistics have singled out a remote row group, the file is sorted, and its pages will show a key in fewer
 * requests: by their index, or at least compared with a filter that takes two.
 */
function isCheaperByPages(group: RowGroupView, column: StoredColumn): boolean {
  const { parquet, planning, candidateGroups } = group.file
  const { columnIndexOffset, metaData } = group.chunkOf(column)
  const hasIndex = planning.query.pushdown.pageIndex && Boolean(columnIndexOffset)
  const isSmall = metaData.bloomFilterLength && metaData.bloomFilterLength <= SMALL_REMOTE_FILTER_BYTES
  return (
    parquet.isRemote &&
    (hasIndex || !isSmall) &&
    parquet.metadata.rowGroups.length > 1 &&
    candidateGroups().length === 1
  )
}

/** Whether the row group's Bloom filter proves that no row passes a test. */
export async function isRuledOutByBloom(test: Test, group: RowGroupView): Promise<boolean> {
  const provenance = group.provenanceOf(test.column)
  if (test.test !== 'keys' || !test.points || test.points.length > MAX_PROBES || !provenance) return false
  const { column, quirks, field } = provenance
  const type = field.storedType ?? field.type
  // A coarser unit makes one key of many stored values.
  if (type.kind === 'null' || (ticksPerDay(type) ?? 0n) > (ticksPerDay(field.type) ?? 0n)) return false
  const { metaData } = group.chunkOf(column)
  if (metaData.bloomFilterOffset === undefined || isCheaperByPages(group, column)) return false

  const stored: Uint8Array[] = []
  for (const point of test.points) {
    const wanted = parseKey(point, test.keys.kind)
    const key = field.storedType ? convertKey(wanted, field.type, type) : wanted
    if (key === undefined) continue
    const forms = isJulian(type, quirks) && !isAfterRebase(key, type) ? undefined : storedForms(key, type, column)
    if (!forms) return false
    stored.push(...forms)
  }

  const { parquet } = group.file
  const indexes = await group.file.indexes()
  const filter = await group.at(column, () =>
    bloomBlocksOf(parquet, metaData, (offset, length) => indexes.read(offset, length), group.unlocked(column)?.cipher),
  )
  if (!filter) return false

  const hashes = await Workspace.use(workspace => {
    const region = workspace.region()
    return stored.map(bytes => workspace.kernels.xxHash64(region.loadArray(bytes), bytes.length))
  })
  const blocks = await Promise.all(
    hashes.map(hash => blockOf(hash, filter.count)).map(block => filter.read(block, block + 1)),
  )
  return Workspace.use(workspace => {
    const region = workspace.region()
    const lacks = (block: Uint8Array | undefined, hash: bigint): boolean =>
      block !== undefined && !workspace.kernels.bloomBlockHas(region.loadArray(block), Number(BigInt.asIntN(32, hash)))
    return hashes.every((hash, i) => lacks(blocks[i], hash))
  })
}
