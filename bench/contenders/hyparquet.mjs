import {
  asyncBufferFromFile,
  asyncBufferFromUrl,
  parquetMetadataAsync,
  parquetRead,
  parquetReadObjects,
} from 'hyparquet'
import { compressors } from 'hyparquet-compressors'

/** A row group at a time, or it would hold the whole file's values at once. */
export async function vectors({ path }, digest) {
  const file = await asyncBufferFromFile(path)
  const metadata = await parquetMetadataAsync(file)
  const onChunk = ({ columnName, columnData }) => digest?.add(columnName, columnData)
  let rowStart = 0
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows)
    await parquetRead({ file, metadata, compressors, rowStart, rowEnd, onChunk })
    rowStart = rowEnd
  }
}

export async function rows({ path, limit }, digest) {
  const objects = await parquetReadObjects({ file: await asyncBufferFromFile(path), compressors, rowEnd: limit })
  digest?.addRows(objects)
}

/** It has no other way to give objects. */
export const array = rows

/** JSON has brought the 64-bit key as a number, which a strict filter would not match. */
const withBigInts = filter => (filter?.trip_id ? { trip_id: { $eq: BigInt(filter.trip_id.$eq) } } : filter)

/** With every index switched on, and told the file's size, which spares it a HEAD request. */
export async function remote({ url, size, filter, columns, limit }, digest) {
  const objects = await parquetReadObjects({
    file: await asyncBufferFromUrl({ url, byteLength: size }),
    compressors,
    columns,
    filter: withBigInts(filter),
    rowEnd: limit,
    useOffsetIndex: true,
    usePageIndex: true,
    useBloomFilters: true,
  })
  digest?.addRows(objects)
}
