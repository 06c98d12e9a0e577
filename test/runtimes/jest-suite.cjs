// A user's Jest tests, which commonjs.test.ts runs in each of Jest's environments, with no configuration.

const { once } = require('node:events')
const { readFileSync } = require('node:fs')
const { readFile } = require('node:fs/promises')
const { createServer } = require('node:http')
const { buffer } = require('node:stream/consumers')
const marquet = require('marquet')
const { createTable, openTable } = require('marquet/iceberg')
const { readCsv } = require('marquet/import')
const parquetjs = require('marquet/compat/parquetjs')
const { write, writeBytes } = require('marquet/write')
const app = require('./app.cjs')
const expected = require('./expected.json')

jest.setTimeout(50_000)
const own = name => `${typeof document}-${name}`

test.each(expected.entryPoints)('loads %s', name => expect(Object.keys(require(name))).not.toEqual([]))

test.each(expected.codecsRead)('reads %s', async codec => {
  expect(await app.rowsOf(`${codec}.parq*`)).toEqual(expected.smallRows)
})

test.each(expected.codecsWritten)('writes %s', async codec => {
  await write(own('copy.parquet'), (await marquet.open('snappy.parquet')).scan(), { codec })
  expect(await app.rowsOf(own('copy.parquet'))).toEqual(expected.smallRows)
})

test("takes Node's buffers and the sandbox's own", async () => {
  const bytes = await readFile('snappy.parquet')
  const nodes = bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.length)
  for (const source of [bytes, nodes, Uint8Array.from(bytes), Uint8Array.from(bytes).buffer])
    expect(await app.rowsOf(source)).toEqual(expected.smallRows)
  const keys = { footer: Buffer.from(expected.key) }
  expect(await app.rowsOf('secret.parquet', { keys })).toEqual(expected.secretRows)
})

test('writes and filters by dates and bytes', async () => {
  const rows = [1, 2].map(n => ({ at: new Date(n), bytes: Buffer.from([n]), n }))
  const scan = (await marquet.open(await writeBytes(rows))).scan().select('n')
  for (const filter of [marquet.eq('at', new Date(2)), marquet.eq('bytes', Buffer.from([2]))])
    expect(await scan.where(filter).toArray()).toStrictEqual([{ n: 2 }])
})

test("gives errors of the sandbox's classes, with Node's own message", async () => {
  const error = await marquet.open('absent.parquet').catch(error => error)
  expect(error).toBeInstanceOf(marquet.SourceError)
  expect(error).toBeInstanceOf(Error)
  expect(error.cause.code).toBe('ENOENT')
  expect(error.message).not.toContain('Error:')
  await expect(marquet.open(Buffer.from('not a Parquet file'))).rejects.toThrow(marquet.CorruptFileError)
})

test('stops at a signal', async () => {
  const signal = AbortSignal.abort(new Error('enough'))
  await expect(app.rowsOf('snappy.parquet', {}, { signal })).rejects.toThrow('enough')
})

test('scans, computes and sorts on workers', async () => {
  expect(await app.summarise('large.zstd.parquet')).toEqual(expected.summary)
  expect(await app.answersOf('large.zstd.parquet')).toEqual(expected.answers)
})

test('gives Arrow, text and metadata', async () => {
  expect(await app.arrowIdsOf('snappy.parquet')).toEqual(expected.smallRows.map(({ id }) => id))
  const dataset = await marquet.open('snappy.parquet')
  expect(JSON.parse(await buffer(dataset.scan().limit(1).jsonLines()))).toEqual(expected.smallRows[0])
  expect(Number((await dataset.metadata()).numRows)).toBe(expected.smallRows.length)
})

test('appends to an Iceberg table', async () => {
  const scan = (await marquet.open('snappy.parquet')).scan()
  await (await createTable(own('table'), { schema: scan.schema })).append(scan)
  expect(await (await openTable(own('table'))).scan().toArray()).toEqual(expected.smallRows)
})

test('reads CSV that is not UTF-8', async () => {
  const text = Buffer.from('name;day\nJos\xe9 Garc\xeda;2024-01-31\n', 'latin1')
  const rows = await (await readCsv(text, { encoding: 'windows-1252' })).scan().select('name').toArray()
  expect(rows).toStrictEqual([{ name: 'José García' }])
})

test('reads and writes under fake timers', async () => {
  jest.useFakeTimers()
  try {
    const copy = await writeBytes((await marquet.open('snappy.parquet')).scan())
    expect(await app.rowsOf(copy)).toEqual(expected.smallRows)
  } finally {
    jest.useRealTimers()
  }
})

test('reads as parquetjs does', async () => {
  const reader = await parquetjs.ParquetReader.openBuffer(readFileSync('snappy.parquet'))
  expect(await reader.getCursor(['id']).next()).toEqual({ id: 0 })
})

test('writes to S3 and reads from it, with signed requests', async () => {
  let stored
  const server = createServer(async (request, response) => {
    if (!request.headers.authorization?.startsWith('AWS4-HMAC-SHA256')) response.statusCode = 403
    else if (request.method === 'PUT') stored = await buffer(request)
    response.setHeader('connection', 'close').setHeader('etag', '"1"')
    response.end(request.method === 'PUT' ? undefined : stored)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const credentials = { accessKeyId: 'id', secretAccessKey: 'secret' }
  const s3 = { endpoint: `http://127.0.0.1:${server.address().port}`, region: 'us-east-1', credentials }
  try {
    await write('s3://bucket/a.parquet', [{ name: 'Ada' }], { s3 })
    const { signal } = new AbortController()
    expect(await app.rowsOf('s3://bucket/a.parquet', { s3 }, { signal })).toEqual([{ name: 'Ada' }])
  } finally {
    server.close()
  }
})
