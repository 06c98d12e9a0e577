// Sums the chunks of each column, over any number of files.

import type { Key } from '../expr/keys.js'
import { describeType } from '../schema/field.js'
import type { ValueOptions } from '../vector/value-options.js'
import { Chunk } from './chunk.js'
import type { InspectedFile, Leaf } from './files.js'
import type { ColumnSummary } from './summaries.js'
import { dictionaryBytesOf, distinct, encodingsOf, metadataOf, statisticsOf, statsOf, sumOf } from './summarise.js'

type Sums = Omit<ColumnSummary, 'min' | 'max'>

interface Total {
  sums: Sums
  /** Null once a chunk with values has lacked bounds. */
  bounds?: { readonly min: Key; readonly max: Key } | null
  readonly leaf: Leaf
  readonly values: ValueOptions
}

function addChunk(total: Total, chunk: Chunk): void {
  const metadata = metadataOf(chunk)
  const { min, max, rows, nullCount = null } = statsOf(chunk)
  const { sums, bounds } = total
  total.sums = {
    ...sums,
    storedBytes: sums.storedBytes + metadata.totalCompressedSize,
    uncompressedBytes: sumOf([sums.uncompressedBytes, metadata.totalUncompressedSize ?? null]),
    values: sums.values + metadata.numValues,
    codecs: distinct([...sums.codecs, metadata.codec]),
    encodings: distinct([...sums.encodings, ...encodingsOf(metadata)]),
    dictionaryBytes: sumOf([sums.dictionaryBytes, dictionaryBytesOf(metadata)]),
    nulls: sumOf([sums.nulls, nullCount]),
  }
  if (nullCount === rows || bounds === null) return
  if (min === undefined || max === undefined) total.bounds = null
  else
    total.bounds = {
      min: bounds && bounds.min < min ? bounds.min : min,
      max: bounds && bounds.max > max ? bounds.max : max,
    }
}

export class ColumnTotals {
  /** A column whose type differs between files counts once for each type. */
  readonly #totals = new Map<string, Total>()

  add(file: InspectedFile): this {
    const { parquet, execution } = file
    const used = [...parquet.metadata.rowGroups.keys()].filter(rowGroup => parquet.rowCount(rowGroup) > 0)
    for (const leaf of file.leaves) {
      const names = { column: leaf.name, type: describeType(leaf.field.type), physicalType: leaf.column.physicalType }
      const none = {
        storedBytes: 0,
        uncompressedBytes: 0,
        values: 0,
        codecs: [],
        encodings: [],
        dictionaryBytes: 0,
        nulls: 0,
      }
      const id = JSON.stringify([names, leaf.field.type])
      const total = this.#totals.get(id) ?? { sums: { ...names, ...none }, leaf, values: execution.table.values }
      this.#totals.set(id, total)
      for (const rowGroup of used) addChunk(total, new Chunk(file, rowGroup, leaf))
    }
    return this
  }

  get summaries(): ColumnSummary[] {
    return Array.from(this.#totals.values(), ({ sums, bounds, leaf, values }) => ({
      ...sums,
      ...statisticsOf(bounds ?? {}, sums.nulls, leaf, values),
    }))
  }
}
