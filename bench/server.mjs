// Serves the data on loopback, as a distant store would. Each message gets the traffic since the one before.
import { createReadStream, statSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, join } from 'node:path'
import { pipeline } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { DATA } from './data.mjs'

const latencyMs = Number(process.argv[2])
let traffic = { requests: 0, bytes: 0 }

function rangeOf(header, size) {
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(header) ?? ['', '0', '']
  return from ? [Number(from), Math.min(Number(to || size), size - 1)] : [Math.max(size - Number(to), 0), size - 1]
}

const server = createServer(async ({ url, headers }, response) => {
  const path = join(DATA, basename(url))
  const { size, mtimeMs } = statSync(path)
  const [start, end] = rangeOf(headers.range, size)
  traffic.requests++
  traffic.bytes += end + 1 - start
  await setTimeout(latencyMs)
  // Like the stores that it stands for, it takes one range at a time, and this header is how they are known.
  response.setHeader('x-amz-request-id', traffic.requests)
  if (headers.range) response.setHeader('content-range', `bytes ${start}-${end}/${size}`)
  response.writeHead(headers.range ? 206 : 200, { etag: `"${mtimeMs}"`, 'content-length': end + 1 - start })
  pipeline(createReadStream(path, { start, end, highWaterMark: 1 << 20 }), response, () => {})
})
// A contender's connections stay open while the other takes its turn.
server.keepAliveTimeout = 600_000
server.listen(0, '127.0.0.1', () => process.send(server.address().port))

process.on('message', () => {
  process.send(traffic)
  traffic = { requests: 0, bytes: 0 }
})
process.on('disconnect', () => process.exit())
