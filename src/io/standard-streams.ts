// The process's standard output and error, as streams that write every byte or fail.

import { writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import { Writable } from 'node:stream'

/**
 * Node's stream for a file ignores a short write, as on a disk that fills, and the one for a block device discards
 * everything. Pipes and terminals are sockets, which write all; a worker's stream has no descriptor.
 */
export function withWholeWrites(stream: Writable & { readonly fd?: unknown }): Writable {
  const { fd } = stream
  if (typeof fd !== 'number' || stream instanceof Socket) return stream
  return new Writable({
    write(chunk: Buffer, _, done) {
      try {
        writeFileSync(fd, chunk)
      } catch (error) {
        return done(error as Error)
      }
      done()
    },
  })
}
