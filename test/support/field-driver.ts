// Drives one field's reader as a task does. The only support file that knows the reader's insides.

import { DecodeContext } from '../../src/decode/context.js'
import { readerFor } from '../../src/decode/field-reader.js'
import type { Decoding } from '../../src/decode/page-supply.js'
import { PageReader } from '../../src/file/page-reader.js'
import { ParquetFile } from '../../src/file/parquet-file.js'
import { memorySource } from '../../src/io/byte-source.js'
import { BufferedWindow } from '../../src/io/byte-window.js'
import { converterFor } from '../../src/vector/convert.js'
import { Selection } from '../../src/vector/selection.js'
import { Workspace } from '../../src/wasm/workspace.js'
import { ROW_VALUES } from './arbitrary-rows.js'

/** Skips `span` rows, or reads them: all, or those at the offsets in `rows`. */
export interface Step {
  readonly action: 'read' | 'skip'
  readonly span: number
  readonly rows?: readonly number[]
}

async function drive<T>(decoding: Decoding<T>): Promise<T> {
  for (let step = decoding.next(); ; step = decoding.next()) {
    if (step.done) return step.value
    await step.value.fetch()
  }
}

/** Takes the steps over the first field of the first row group. Gives the values of each read. */
export async function driveField(
  bytes: Uint8Array,
  steps: readonly Step[],
  windowBytes = 4096,
): Promise<{ reads: unknown[][]; pagesDecoded: number }> {
  const file = await ParquetFile.open(memorySource(bytes), undefined)
  const { quirks, dataEnd, fields } = file
  const read = async (offset: number, length: number) => bytes.subarray(offset, offset + length)
  const workspace = await Workspace.acquire(true)
  try {
    let pagesDecoded = 0
    const context = new DecodeContext(workspace, {
      quirks,
      verifyChecksums: true,
      limits: file.limits,
      onPageRead: () => pagesDecoded++,
    })
    const feed = () => ({ window: new BufferedWindow(read), dataEnd, quirks, windowBytes, isDense: false })
    const reader = readerFor(fields[0], context, column => new PageReader(column, file.locate(0, column), feed()))
    if (!reader) throw new Error('the field has no columns')

    const convert = converterFor(fields[0], ROW_VALUES)
    const selection = new Selection(workspace)
    const reads: unknown[][] = []
    for (const { action, span, rows } of steps) {
      if (action === 'skip') reader.skip(span)
      else {
        const vector = await drive(reader.read({ span, rows: rows && selection.setPositions(Int32Array.from(rows)) }))
        reads.push(convert(vector, 0, vector.length))
      }
    }
    if (steps.reduce((sum, { span }) => sum + span, 0) === file.rowCount(0)) await drive(reader.checkEnd())
    return { reads, pagesDecoded }
  } finally {
    workspace.release()
  }
}
