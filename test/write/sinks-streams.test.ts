import { once } from 'node:events'
import { createWriteStream, readFileSync } from 'node:fs'
import { createServer, get } from 'node:http'
import { join } from 'node:path'
import { PassThrough, Writable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { setImmediate as turn } from 'node:timers/promises'
import { describe, expect, it, onTestFinished } from 'vitest'
import { openSink } from '../../src/write/sinks/open-sink.js'
import { MemorySink } from '../../src/write/sinks/sink.js'
import { Random } from '../kernels/random.js'
import { tempFolder } from '../support/temp-folder.js'

const folder = tempFolder()
const PIECES = [4, 0, 2_500_000, 1, 700_000, 0].map(length => new Random(length).bytes(length))
const WHOLE = Buffer.concat(PIECES)
const cause = new Error('it broke')
const broken = { code: 'TARGET', message: 'the stream failed: it broke', cause }
const closedEarly = { code: 'TARGET', message: 'the stream was closed before all was written' }
const never = () => new Promise(() => {})

async function store(target) {
  const sink = await openSink(target)
  await sink.write(PIECES)
  await sink.close()
}

function nodeStream({ write = async () => {}, close = async () => {} }) {
  const stream = new Writable({
    write: (chunk, _, done) => void write(chunk).then(() => done(), done),
    final: done => void close().then(() => done(), done),
  })
  return { stream, fail: error => stream.destroy(error), failure: async () => stream.errored }
}

function webStream({ write = async () => {}, close = async () => {} }) {
  let controller: WritableStreamDefaultController
  const start = given => {
    controller = given
  }
  const stream = new WritableStream({ start, write, close })
  return { stream, fail: error => controller.error(error), failure: async () => controller.signal.reason }
}

describe.each([
  ['a Node stream', nodeStream],
  ['a web stream', webStream],
])('%s', (_, make) => {
  it('gets all the bytes, and has finished when close settles', async () => {
    const chunks = []
    let isClosed = false
    const close = async () => {
      isClosed = await turn(true)
    }
    await store(make({ write: async chunk => void chunks.push(await turn(chunk)), close }).stream)
    expect(Buffer.concat(chunks).equals(WHOLE)).toBe(true)
    expect(isClosed).toBe(true)
  })

  it('holds a write back while it is busy', async () => {
    let resume: () => void
    const busy = new Promise(resolve => (resume = resolve))
    const sink = await openSink(make({ write: () => busy }).stream)
    const written = sink.write(PIECES).then(() => 'written')
    expect(await Promise.race([written, turn().then(() => turn('held'))])).toBe('held')
    resume()
    expect(await written).toBe('written')
  })

  it.each(['write', 'close'])('may fail to %s', step =>
    expect(store(make({ [step]: () => Promise.reject(cause) }).stream)).rejects.toMatchObject(broken),
  )

  it('may have failed before', async () => {
    const { stream, fail } = make({})
    fail(cause)
    await expect(store(stream)).rejects.toMatchObject(broken)
  })

  it('may fail between calls', async () => {
    const { stream, fail } = make({})
    const sink = await openSink(stream)
    fail(cause)
    await turn()
    await expect(sink.write(PIECES)).rejects.toMatchObject(broken)
    await expect(sink.close()).rejects.toMatchObject(broken)
    await sink.abort(cause)
  })

  it('may fail while it is busy', async () => {
    const { stream, fail } = make({ write: never })
    const stored = store(stream)
    await turn()
    fail(cause)
    await expect(stored).rejects.toMatchObject(broken)
  })

  it.each(['write', 'close'])('is aborted, even while stuck in %s', async step => {
    const { stream, failure } = make({ [step]: never })
    const sink = await openSink(stream)
    const stuck = expect(sink.write(PIECES).then(() => sink.close())).rejects.toThrow('the write was aborted')
    await turn()
    await sink.abort(cause)
    await sink.abort('again')
    await stuck
    expect(await failure()).toBe(cause)
  })
})

describe('a Node stream', () => {
  it.each(['destroy', 'end'])('may be closed with %s by something else, before or meanwhile', async method => {
    await expect(store(nodeStream({}).stream[method]())).rejects.toMatchObject(closedEarly)
    const { stream } = nodeStream({ write: () => turn() })
    const stored = store(stream)
    await turn()
    stream[method]()
    await expect(stored).rejects.toMatchObject(closedEarly)
  })

  it('may be read only after close, if it has the room', async () => {
    const stream = new PassThrough({ highWaterMark: 2 * WHOLE.length })
    await store(stream)
    expect((await buffer(stream)).equals(WHOLE)).toBe(true)
  })

  it('shows its reader an abort that has no reason', async () => {
    const stream = new PassThrough()
    const read = expect(buffer(stream)).rejects.toThrow('the write was aborted')
    await (await openSink(stream)).abort(undefined)
    await read
  })

  it('may be a file, which is closed by then, and which errors name', async () => {
    const stream = createWriteStream(join(folder.path, 'file'))
    await store(stream)
    expect(stream.closed).toBe(true)
    expect(readFileSync(stream.path).equals(WHOLE)).toBe(true)
    const file = join(folder.path, 'missing/file')
    await expect(store(createWriteStream(file))).rejects.toMatchObject({ place: { file }, cause: { code: 'ENOENT' } })
  })

  async function exchange() {
    const server = createServer()
    onTestFinished(() => void server.close().closeAllConnections())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const request = get({ host: '127.0.0.1', port: server.address().port }).on('error', () => {})
    const [, response] = await once(server, 'request')
    return { request, response }
  }

  it('may be an HTTP response', async () => {
    const { request, response } = await exchange()
    const [body] = await Promise.all([once(request, 'response').then(([reply]) => buffer(reply)), store(response)])
    expect(body.equals(WHOLE)).toBe(true)
  })

  it.each(['before', 'meanwhile'])('may be an HTTP response whose client leaves %s', async when => {
    const { request, response } = await exchange()
    if (when === 'before') await Promise.all([once(response, 'close'), request.destroy()])
    else request.on('response', () => request.destroy())
    const sink = await openSink(response)
    const endless = async () => {
      for (;;) await sink.write(PIECES)
    }
    await expect(endless()).rejects.toMatchObject({ code: 'TARGET' })
    await sink.abort(cause)
  })
})

describe('a web stream', () => {
  it('may transfer its chunks, and is unlocked afterwards', async () => {
    const chunks = []
    const { stream } = webStream({
      write: async chunk => void chunks.push(structuredClone(chunk, { transfer: [chunk.buffer] })),
    })
    await store(stream)
    expect(Buffer.concat(chunks).equals(WHOLE)).toBe(true)
    expect(stream.locked).toBe(false)
  })

  it('has discarded its work when abort settles', async () => {
    const reasons = []
    const sink = await openSink(new WritableStream({ abort: async reason => void reasons.push(await turn(reason)) }))
    await sink.write(PIECES)
    await sink.abort(cause)
    expect(reasons).toEqual([cause])
  })

  it('may be closed already, or cancelled by its reader', async () => {
    const closed = new WritableStream()
    await closed.close()
    await expect(store(closed)).rejects.toMatchObject(closedEarly)
    const { readable, writable } = new TransformStream()
    const stored = expect(store(writable)).rejects.toMatchObject(closedEarly)
    await turn()
    await readable.cancel()
    await stored
  })

  it('may not be locked', async () => {
    const stream = new WritableStream()
    stream.getWriter()
    await expect(openSink(stream)).rejects.toMatchObject({ code: 'INVALID_ARGUMENT' })
  })
})

it('joins what is written to memory', async () => {
  const sink = new MemorySink()
  for (const piece of PIECES) await sink.write([piece])
  await sink.close()
  expect(WHOLE.equals(new Uint8Array(sink.bytes().buffer))).toBe(true)
})
