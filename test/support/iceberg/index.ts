// A plain Iceberg writer made from the specification. It shares no code with `src`, so that it can be an oracle for it.
//
//   const table = new TableBuilder({
//     fields: [field(1, 'id', 'long'), field(2, 'city', 'string')],
//     partitionBy: [partitionField(2, 'identity')],
//   })
//   const oslo = table.dataFile([{ id: 1n, city: 'Oslo' }, { id: 2n, city: 'Oslo' }], { partition: ['Oslo'] })
//   const first = table.commit({ add: [oslo] })
//   table.tag('before', first)
//   table.commit({ add: [table.positionDeletes([[oslo, [0]]])] })
//   table.setSchema([field(1, 'key', 'long'), field(2, 'city', 'string')])
//   await openTable(table.writeTo(folder.path))
//
// Values are as the Parquet writer takes them: `bigint` for longs, times and timestamps; text for dates, decimals and UUIDs.

export * from './avro.js'
export * from './content-files.js'
export * from './manifest-schemas.js'
export * from './manifests.js'
export * from './metrics.js'
export * from './partitions.js'
export * from './puffin.js'
export * from './roaring.js'
export * from './snapshots.js'
export * from './table.js'
export * from './types.js'
