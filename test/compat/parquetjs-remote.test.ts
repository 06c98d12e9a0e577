import { Readable } from 'node:stream'
import { describe, expect, it } from 'vitest'
import { ParquetReader } from '../../src/compat/parquetjs/index.js'
import { fileOf } from '../support/one-column.js'
import { rangeServer } from '../support/range-server.js'
import * as w from '../support/writer/index.js'
import { drain } from './parquetjs-programs.js'

const ROWS = Array.from({ length: 50_000 }, (_, a) => ({ a }))
const FILE = fileOf(
  w.required('a', w.INT32),
  ROWS.map(row => row.a),
)

describe('openUrl', () => {
  it('takes text, a URL, or an object with headers', async () => {
    const server = await rangeServer(FILE)
    for (const location of [server.url(), new URL(server.url()), { url: server.url(), headers: { 'x-key': 'k' } }]) {
      server.hits.length = 0
      expect(await drain((await ParquetReader.openUrl(location)).getCursor())).toEqual(ROWS)
    }
    expect(new Set(server.hits.map(hit => hit.headers['x-key']))).toEqual(new Set(['k']))
  })

  it.each(['a.parquet', 'file:///a.parquet', {}, undefined])('refuses %j', async location => {
    await expect(ParquetReader.openUrl(location)).rejects.toThrow('openUrl takes an http: or https: URL')
  })
})

describe('openS3', () => {
  const PARAMETERS = { Bucket: 'bucket', Key: 'a.parquet', VersionId: 'v1' }

  function store() {
    const object = {
      ETag: '"1"',
      requests: [],
      async head(parameters) {
        object.requests.push(parameters)
        return { ContentLength: FILE.length, ETag: object.ETag }
      },
      async get(parameters, bodyOf = bytes => bytes) {
        object.requests.push(parameters)
        const [first, last] = parameters.Range.match(/\d+/g).map(Number)
        return { Body: bodyOf(Buffer.from(FILE.subarray(first, last + 1))), ETag: object.ETag }
      },
    }
    return object
  }

  const version2 = ({ head, get }) => ({
    headObject: parameters => ({ promise: () => head(parameters) }),
    getObject: parameters => ({ promise: () => get(parameters) }),
  })

  const aggregated = ({ head, get }) => ({
    headObject: head,
    getObject: parameters => get(parameters, bytes => ({ transformToByteArray: async () => bytes })),
  })

  function withCommands({ head, get }) {
    class HeadObjectCommand {
      constructor(readonly input) {}
    }
    class GetObjectCommand extends HeadObjectCommand {}
    const streamOf = bytes => Readable.from([bytes.subarray(0, 3), bytes.subarray(3)])
    const send = command => (command instanceof GetObjectCommand ? get(command.input, streamOf) : head(command.input))
    return { S3Client: { send }, HeadObjectCommand, GetObjectCommand }
  }

  it.each([version2, aggregated, withCommands])('reads through a client: %o', async clientOf => {
    const object = store()
    expect(await drain((await ParquetReader.openS3(clientOf(object), PARAMETERS)).getCursor())).toEqual(ROWS)
    for (const request of object.requests) expect(request).toMatchObject(PARAMETERS)
  })

  it('notices an object that was replaced', async () => {
    const object = store()
    const reader = await ParquetReader.openS3(version2(object), PARAMETERS)
    object.ETag = '"2"'
    await expect(reader.getCursor().next()).rejects.toThrow(/s3:\/\/bucket\/a.parquet.*has changed/)
  })

  it("keeps the client's error as the cause", async () => {
    const cause = new Error('Access Denied')
    const client = version2({ ...store(), head: () => Promise.reject(cause) })
    await expect(ParquetReader.openS3(client, PARAMETERS)).rejects.toMatchObject({ code: 'SOURCE', cause })
  })

  it('refuses what is no client, or names no object', async () => {
    await expect(ParquetReader.openS3({}, PARAMETERS)).rejects.toThrow('the client must be an S3 client')
    await expect(ParquetReader.openS3(version2(store()), { Bucket: 'b' })).rejects.toThrow('a Bucket and a Key')
  })
})
