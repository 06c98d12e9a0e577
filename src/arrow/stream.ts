import { type Schema, tableToIPC } from '@uwdata/flechette'
import { refuseSurplus } from '../base/arguments.js'
import { viewOf } from '../base/bytes.js'
import type { Scan } from '../scan/scan.js'
import type { ArrowArray } from './arrays.js'
import { checkArguments, conversionOf } from './conversion.js'
import { flechetteTable } from './flechette-table.js'
import type { ArrowOptions } from './options.js'

/** A message starts with a marker and the length of its metadata. With a length of 0, that ends a stream. */
export const PREFIX_BYTES = 8
export const endOfStream = (): Uint8Array => Uint8Array.of(0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0)

/** flechette writes only whole streams, so each batch is written as one, and loses its end and its repeated schema. */
export function messagesOf(schema: Schema, arrays: readonly ArrowArray[], withSchema: boolean): Uint8Array {
  const stream = tableToIPC(flechetteTable(schema, [arrays]), { format: 'stream' }) as Uint8Array
  const schemaBytes = PREFIX_BYTES + viewOf(stream).getInt32(4, true)
  return stream.subarray(withSchema ? 0 : schemaBytes, -PREFIX_BYTES)
}

/** A scan in Arrow's IPC streaming format, a batch at a time as it is read. Cancelling the stream ends the scan. */
export function toArrowStream<Row, Whole>(
  scan: Scan<Row, Whole>,
  options: ArrowOptions = {},
): ReadableStream<Uint8Array> {
  refuseSurplus('toArrowStream', arguments, 2)
  checkArguments(scan, options)
  const chosen = { ...options }
  return scan.encoded(async function* (batches, cancelled) {
    const { schema, arraysOf, empty } = await conversionOf(scan, chosen, cancelled)
    let isFirst = true
    for await (const batch of batches) {
      // Each batch replaces the dictionaries. Deltas would grow without bound, and fewer readers take them.
      yield messagesOf(schema, arraysOf(batch, new Map()), isFirst)
      isFirst = false
    }
    if (isFirst) yield messagesOf(schema, empty(), true)
    yield endOfStream()
  })
}
