import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { extname, join } from 'node:path'
import { afterAll } from 'vitest'

const TYPES: Record<string, string> = { '.html': 'text/html', '.js': 'text/javascript' }

export interface StaticServer {
  readonly origin: string
  readonly requests: { method?: string; path: string; range?: string }[]
}

/** Serves a folder, with ranges. Each parameter of a URL's query becomes a header of the reply. */
export async function serveFolder(folder: string): Promise<StaticServer> {
  const requests: StaticServer['requests'] = []
  const server = createServer(({ method, url = '', headers: { range } }, response) => {
    const { pathname: path, searchParams } = new URL(url, 'http://127.0.0.1')
    requests.push({ method, path, range })
    const headers = {
      'content-type': TYPES[extname(path)] ?? 'application/octet-stream',
      ...Object.fromEntries(searchParams),
    }
    if (method === 'OPTIONS') return response.writeHead(204, headers).end()
    if (!existsSync(join(folder, path))) return response.writeHead(404, headers).end()
    const bytes = readFileSync(join(folder, path))
    const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(range ?? '') ?? []
    if (from === undefined) return response.writeHead(200, headers).end(bytes)
    const start = from === '' ? Math.max(0, bytes.length - Number(to)) : Number(from)
    const end = from === '' || to === '' ? bytes.length : Number(to) + 1
    const part = { 'content-length': end - start, 'content-range': `bytes ${start}-${end - 1}/${bytes.length}` }
    return response.writeHead(206, { ...headers, ...part }).end(bytes.subarray(start, end))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  afterAll(() => void server.close().closeAllConnections())
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests }
}
