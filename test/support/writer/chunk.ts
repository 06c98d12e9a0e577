// From a column's slots to the pages of its chunk.

import { asBuffer, bitWidthOf, concat } from './bytes.js'
import { encodeValues, hybrid, type ValueEncoding } from './encodings.js'
import { dataPage, dictionaryPage, type Page, type PageOptions } from './pages.js'
import type { Column } from './schema.js'
import { type Slot, valuesOf } from './shred.js'

export interface ChunkOptions extends PageOptions {
  /** For the pages that do not use a dictionary. PLAIN by default. */
  readonly encoding?: ValueEncoding
  readonly dictionary?: 'RLE_DICTIONARY' | 'PLAIN_DICTIONARY'
  /** After the page that takes the dictionary past this many entries, the chunk falls back to `encoding`. */
  readonly dictionaryLimit?: number
  /** A page ends at the first row boundary after this many slots. */
  readonly pageSlots?: number
  /** Ends pages after exactly `pageSlots`, even inside a row, where that is allowed: in version 1, without a page index. */
  readonly rowsSpanPages?: boolean
  /** Writes an offset index and, where the specification allows one, a column index. */
  readonly pageIndex?: boolean
}

function cutIntoPages(slots: readonly Slot[], options: ChunkOptions): Slot[][] {
  const { pageSlots = Number.POSITIVE_INFINITY, rowsSpanPages, pageVersion, pageIndex } = options
  const mayCutRows = rowsSpanPages && pageVersion !== 2 && !pageIndex
  const pages: Slot[][] = [[]]
  for (const slot of slots) {
    if (pages[pages.length - 1].length >= pageSlots && (mayCutRows || slot.repetition === 0)) pages.push([])
    pages[pages.length - 1].push(slot)
  }
  return pages
}

export function chunkPages(column: Column, slots: readonly Slot[], options: ChunkOptions = {}): Page[] {
  const { encoding = 'PLAIN', dictionary, dictionaryLimit = Number.POSITIVE_INFINITY } = options
  const { type } = column.type.element
  const entries: Uint8Array[] = []
  const indexByContent = new Map<string, number>()

  function indexOf(value: Uint8Array): number {
    const content = asBuffer(value).toString('latin1')
    const index = indexByContent.get(content) ?? entries.push(value) - 1
    indexByContent.set(content, index)
    return index
  }

  const pages = cutIntoPages(slots, options).map(pageSlots => {
    const values = valuesOf(pageSlots)
    if (!dictionary || entries.length > dictionaryLimit) {
      return dataPage(column, pageSlots, encoding, encodeValues(encoding, type, values, options), options)
    }
    const indices = values.map(indexOf)
    const width = bitWidthOf(entries.length - 1)
    return dataPage(column, pageSlots, dictionary, concat([[width], hybrid(indices, width, options)]), options)
  })
  if (!dictionary) return pages
  const ownEncoding = dictionary === 'PLAIN_DICTIONARY' ? dictionary : 'PLAIN'
  return [dictionaryPage(entries.length, encodeValues('PLAIN', type, entries), options, ownEncoding), ...pages]
}
