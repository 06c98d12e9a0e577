// Asks a row group's Bloom filters for a filter's keys.

import { memoized } from '../../base/lazy.js'
import { type Filter, type KeyTest, residual } from '../../expr/expression.js'
import { convertKey, type Key, keyAt } from '../../expr/keys.js'
import { isAfterRebase, type Provenance } from '../../expr/statistics.js'
import { storedForms } from '../../expr/stored-forms.js'
import { blockOf, bloomBlocksOf } from '../../file/bloom-filter.js'
import { isJulian } from '../../format/quirks.js'
import type { StoredColumn, StoredField } from '../../schema/stored-field.js'
import { Workspace } from '../../wasm/workspace.js'
import type { RowGroupView } from './row-group.js'

/** The hashes of every way in which a column may store a test's keys. Undefined where those cannot be listed. */
const hashesOf = memoized((test: KeyTest, field: StoredField, isJulianFile: boolean): Promise<bigint[]> | undefined => {
  const type = field.storedType ?? field.type
  const stored: Uint8Array[] = []
  for (let i = 0; i < test.keys.bounds.length; i++) {
    const wanted = keyAt(test.keys.bounds, i) as Key
    const key = field.storedType ? convertKey(wanted, field.type, type) : wanted
    if (key === undefined) continue
    const forms =
      isJulianFile && !isAfterRebase(key, type) ? undefined : storedForms(key, type, field.column as StoredColumn)
    if (!forms) return undefined
    stored.push(...forms)
  }
  return Workspace.use(workspace => {
    const region = workspace.region()
    return stored.map(bytes => workspace.kernels.xxHash64(region.loadArray(bytes), bytes.length))
  })
})

/** Whether the row group's Bloom filter proves that no row passes a test. */
async function isRuledOutByBloom(test: KeyTest, group: RowGroupView): Promise<boolean> {
  const { column, quirks, field } = group.provenanceOf(test.column) as Provenance
  const { metaData } = group.chunkOf(column)
  const hashes = await hashesOf(test, field, isJulian(field.storedType ?? field.type, quirks))
  if (!hashes) return false

  const { parquet, indexes } = group.file
  const filter = await group.at(column, () =>
    bloomBlocksOf(parquet, metaData, (offset, length) => indexes.read(offset, length), group.unlocked(column)?.cipher),
  )
  if (!filter) return false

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

/** Undefined if the row group is ruled out. */
export async function byBloomFilters(
  group: RowGroupView,
  filter: Filter,
  probed: readonly KeyTest[],
): Promise<Filter | undefined> {
  const verdicts = await Promise.all(probed.map(test => isRuledOutByBloom(test, group)))
  return verdicts.includes(true)
    ? residual(filter, test => (verdicts[probed.indexOf(test as KeyTest)] ? 'none' : 'some'))
    : filter
}
