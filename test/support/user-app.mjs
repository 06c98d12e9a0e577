// A user's program, which the tests bundle and run in other runtimes.
import { open, sum } from 'marquet'
import { toArrowTable } from 'marquet/arrow'
import { openTable } from 'marquet/iceberg'
import { write, writeBytes } from 'marquet/write'

export { write, writeBytes }

export const rowsOf = async (source, options) => (await open(source, options)).scan().toArray()

export const rowsWhere = async (source, filter) => (await open(source)).scan().where(filter).toArray()

export const secretRowsOf = async (source, key) =>
  (await open(source, { keys: { footer: Uint8Array.from(key) } })).scan().toArray()

export const schemaOf = async source => (await open(source)).schema

export const tableRowsOf = async location => (await openTable(location)).scan().toArray()

export const arrowIdsOf = async source => [...(await toArrowTable((await open(source)).scan())).getChild('id')]

export const jsonLinesOf = async source => new Response((await open(source)).scan().jsonLines()).text()

/** Reads a large file on two threads. */
export async function summarise(source) {
  const scan = (await open(source)).scan({ threads: 2 })
  let rows = 0
  let isInOrder = true
  for await (const batch of scan.batches()) {
    for (const { values } of batch.columns) isInOrder &&= values[0] === BigInt(rows)
    rows += batch.length
  }
  const { total } = await scan.aggregate({ total: sum('b') })
  return { rows, isInOrder, total: Number(total) }
}

/** Copies a file to bytes, to a web stream and to any paths, and gives the rows of each copy. */
export async function copiesOf(source, codec, ...paths) {
  const scan = (await open(source)).scan()
  const { readable, writable } = new TransformStream()
  const [streamed] = await Promise.all([new Response(readable).blob(), write(writable, scan, { codec })])
  for (const path of paths) await write(path, scan, { codec })
  return Promise.all(
    [await writeBytes(await scan.toArray(), { codec, schema: scan.schema }), streamed, ...paths].map(copy =>
      rowsOf(copy),
    ),
  )
}

export const failureOf = (source, options) =>
  rowsOf(source, options).then(
    () => 'none',
    error => `${error.name}: ${error.message}`,
  )
