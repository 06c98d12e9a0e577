import * as w from '../support/writer/index.js'

export const PAGE_ROWS = 1 << 15

/** One column, `v`, that counts from 0 in each page. The pages are all the same, so that a large file is quick to make. */
export function countingFile(rowGroups: number, pagesEach: number, options?: w.WriteOptions): Uint8Array {
  const values = new Float64Array(PAGE_ROWS).map((_, i) => i)
  const page = w.rawV1Page(PAGE_ROWS, 'PLAIN', new Uint8Array(values.buffer))
  const rowGroup = { rowCount: pagesEach * PAGE_ROWS, chunks: [new Array(pagesEach).fill(page)] }
  return w.writePages([w.required('v', w.DOUBLE)], new Array(rowGroups).fill(rowGroup), {
    encodingStats: true,
    ...options,
  })
}
