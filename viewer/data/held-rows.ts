// A computed result, kept in memory as a table. Like imported text, it can be read from any row on.

import { checkBatchBytes } from '../../src/base/limits.js'
import { countRows, intersection, type RowRanges, runsOf } from '../../src/base/row-ranges.js'
import { rowsAt } from '../../src/scan/order/bound.js'
import { rowsOf } from '../../src/scan/query.js'
import { Scan } from '../../src/scan/scan.js'
import { projected } from '../../src/scan/stages/project.js'
import { type Table, type TextRows, tableOfOneFile } from '../../src/scan/table.js'
import { buffersOf, type VectorBatch } from '../../src/vector/vector.js'

function* rowsAmong(batches: readonly VectorBatch[], rows: RowRanges): Generator<VectorBatch, void, void> {
  let start = 0
  for (const batch of batches) {
    const own = intersection(rows, [start, start + batch.length])
    const positions = new Int32Array(countRows(own))
    let count = 0
    for (const [from, to] of runsOf(own)) for (let row = from; row < to; row++) positions[count++] = row - start
    if (count > 0) yield count === batch.length ? batch : rowsAt(batch, positions)
    start += batch.length
  }
}

/** Runs the scan. Its result may take as much memory as a sort may. */
export async function heldTableOf(scan: Scan): Promise<Table> {
  const { table: source, fields } = scan.output
  const { limits, schemaOf, values, caseSensitive } = source
  const batches: VectorBatch[] = []
  const buffers = new Set<ArrayBuffer>()
  let [rowCount, bytes] = [0, 0]
  for await (const { length, contents } of scan.batches()) {
    for (const buffer of buffersOf(contents.vectors)) {
      if (!buffers.has(buffer)) bytes += buffer.byteLength
      buffers.add(buffer)
    }
    checkBatchBytes('the result so far', bytes, limits)
    batches.push({ length, vectors: contents.vectors })
    rowCount += length
  }
  const text: TextRows = {
    rowCount,
    read: ({ rows, fields: wanted, signal }) =>
      projected(rowsAmong(batches, rows), { fields, limits }, { filter: [], outputs: rowsOf(wanted).outputs }, signal),
    amountOf: () => ({ files: 0, bytes: 0 }),
    sparseBatches: options => Scan.of<Record<string, unknown>>(table, options).batches(),
  }
  const table = tableOfOneFile({ fields, limits, schemaOf, values, caseSensitive, text }, () => undefined)
  return table
}
