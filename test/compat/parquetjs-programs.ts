// Small programs written against parquetjs's API, which take the package to run on.

export async function drain(cursor) {
  const rows = []
  for (let row = await cursor.next(); row; row = await cursor.next()) rows.push(row)
  return rows
}

export async function readRows(parquet, bytes: Uint8Array, { columns, ...options }: Record<string, unknown> = {}) {
  const reader = await parquet.ParquetReader.openBuffer(Buffer.from(bytes), options)
  const rows = await drain(reader.getCursor(columns))
  await reader.close()
  return rows
}

/** A sink with nothing but callback-style `write` and `end`. */
export function collector() {
  const chunks: Buffer[] = []
  const sink = {
    write(chunk, callback) {
      chunks.push(chunk)
      setImmediate(callback)
    },
    end: callback => setImmediate(callback),
  }
  return { sink, chunks, bytes: () => Buffer.concat(chunks) }
}

export async function writeRows(parquet, definition, rows, options = {}): Promise<Buffer> {
  const { sink, bytes } = collector()
  // The real packages fill in the definition that they are given.
  const schema = new parquet.ParquetSchema(structuredClone(definition))
  const writer = await parquet.ParquetWriter.openStream(schema, sink, options)
  for (const row of rows) await writer.appendRow(row)
  await writer.close()
  return bytes()
}

const INT = { type: 'INT32' }
const MAYBE_INT = { type: 'INT32', optional: true }

export const NESTED = {
  id: INT,
  maybe: MAYBE_INT,
  many: { ...INT, repeated: true },
  group: { optional: true, fields: { x: MAYBE_INT, y: { ...INT, repeated: true } } },
  groups: { repeated: true, fields: { x: MAYBE_INT, inner: { optional: true, fields: { z: MAYBE_INT } } } },
  list: { type: 'LIST', optional: true, fields: { list: { repeated: true, fields: { element: MAYBE_INT } } } },
  bag: { type: 'LIST', optional: true, fields: { bag: { repeated: true, fields: { array_element: MAYBE_INT } } } },
  short: { type: 'LIST', optional: true, fields: { array: { ...INT, repeated: true } } },
  map: {
    type: 'MAP',
    optional: true,
    fields: { key_value: { repeated: true, fields: { key: { type: 'UTF8' }, value: MAYBE_INT } } },
  },
}

export const NESTED_ROWS = [
  { id: 1 },
  { id: 2, many: [], group: {}, groups: [{}, { x: 1, inner: {} }], list: { list: [] }, bag: {}, short: {}, map: {} },
  {
    id: 3,
    maybe: 5,
    many: 4,
    group: { x: 1, y: [1, 2] },
    groups: { x: 3 },
    list: { list: [{ element: 1 }, {}] },
    bag: { bag: [{ array_element: 7 }] },
    short: { array: [8, 9] },
    map: { key_value: [{ key: 'a' }, { key: 'b', value: 2 }] },
    notInTheSchema: true,
  },
]
