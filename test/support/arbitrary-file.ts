// Random tables, written with random options.

import fc from 'fast-check'
import { arbitraryTable, type Table, type TableLimits } from './arbitrary-rows.js'
import {
  type ChunkOptions,
  CODECS,
  type Column,
  columnsOf,
  schemaElements,
  VALUE_ENCODINGS,
  type WriteOptions,
  writeParquet,
} from './writer/index.js'

export interface RandomFile extends Table {
  readonly options: WriteOptions
  readonly bytes: Uint8Array
}

export interface FileLimits extends TableLimits {
  /** Replaces the random choice of these options for the whole file. */
  readonly options?: WriteOptions
  /** Has the last word on each column's options. */
  readonly adjustColumn?: (options: ChunkOptions, column: Column) => ChunkOptions
}

/** A size that cuts `rowCount` rows into a few parts, or into many. */
function arbitraryPartSize(rowCount: number, mostParts: number): fc.Arbitrary<number> {
  const min = Math.max(1, Math.ceil(rowCount / mostParts))
  return fc.oneof(fc.integer({ min, max: 4 * min }), fc.integer({ min, max: 2 * rowCount + 1 }))
}

function arbitraryChunkOptions({ type }: Column, rowCount: number): fc.Arbitrary<ChunkOptions> {
  return fc.record({
    encoding: fc.constantFrom(...VALUE_ENCODINGS[type.element.type]),
    dictionary: fc.constantFrom(undefined, undefined, 'RLE_DICTIONARY', 'PLAIN_DICTIONARY'),
    dictionaryLimit: fc.constantFrom(undefined, 1, 6),
    pageVersion: fc.constantFrom(1, 2),
    pageSlots: arbitraryPartSize(rowCount, 30),
    rowsSpanPages: fc.boolean(),
    codec: fc.constantFrom(...Object.values(CODECS)),
    isCompressed: fc.constantFrom(undefined, true, false),
    crc: fc.boolean(),
    levelEncoding: fc.constantFrom('RLE', 'RLE', 'BIT_PACKED'),
    shortestRun: fc.constantFrom(8, 1, 3, Number.POSITIVE_INFINITY),
    deltaBlock: fc.constantFrom([128, 4], [128, 1], [256, 8], [384, 4]),
    junkPadding: fc.boolean(),
  })
}

/** For a counterexample, which would otherwise print every byte and the source of every function. */
function describeFile({ schema, rows }: Table, options: WriteOptions): string {
  return `${JSON.stringify({ schema: schemaElements(schema), options })} with ${fc.stringify(rows)}`
}

export function arbitraryFile(limits: FileLimits = {}): fc.Arbitrary<RandomFile> {
  const { adjustColumn = options => options } = limits
  return arbitraryTable(limits).chain(({ schema, rows }) => {
    const columns = columnsOf(schema).map(column =>
      arbitraryChunkOptions(column, rows.length).map(
        options => [column.path.join('.'), adjustColumn(options, column)] as const,
      ),
    )
    return fc
      .record({
        columns: fc.tuple(...columns).map(entries => Object.fromEntries(entries)),
        rowGroupRows: fc.option(arbitraryPartSize(rows.length, 5), { nil: undefined, freq: 2 }),
        statistics: fc.boolean(),
        nanCounts: fc.boolean(),
        pageIndex: fc.constantFrom(false, false, true),
      })
      .map(chosen => {
        const options = { ...chosen, ...limits.options }
        const describe = (): string => describeFile({ schema, rows }, options)
        return { schema, rows, options, bytes: writeParquet(schema, rows, options), [fc.toStringMethod]: describe }
      })
  })
}
