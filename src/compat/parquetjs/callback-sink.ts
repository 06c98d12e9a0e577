import { invalidArgument } from '../../base/arguments.js'
import type { Target } from '../../write/sinks/open-sink.js'
import { asBuffer } from './buffer.js'

type Callback = (error?: Error | null) => void

/** A Node `Writable`, or anything with these two of its methods. */
export interface WriteStreamMinimal {
  /** Calls back when it is ready for more. */
  write(chunk: Buffer, callback: Callback): unknown
  /** Calls back when all is stored. */
  end(callback: Callback): unknown
}

type AnyStream = Partial<WriteStreamMinimal> & {
  readonly writableEnded?: boolean
  readonly getWriter?: unknown
  on?(event: 'error', listener: () => void): unknown
  destroy?(error: unknown): unknown
}

function untilCalled(call: (callback: Callback) => unknown): Promise<void> {
  return new Promise((resolve, reject) => call(error => (error ? reject(error) : resolve())))
}

export function targetOf(given: WriteStreamMinimal | WritableStream): Target {
  const stream = given as AnyStream | undefined
  if (typeof stream?.getWriter === 'function') return given as WritableStream
  if (typeof stream?.write !== 'function' || typeof stream.end !== 'function') {
    throw invalidArgument('the stream', 'an object with write and end methods', given)
  }
  // An error before the writer has loaded would otherwise end the process. The writer reports it.
  stream.on?.('error', () => {})
  if (typeof stream.writableEnded === 'boolean') return given as Target
  const sink = given as WriteStreamMinimal
  return new WritableStream<Uint8Array>({
    write: bytes => untilCalled(callback => sink.write(asBuffer(bytes), callback)),
    close: () => untilCalled(callback => sink.end(callback)),
    abort: reason => void stream.destroy?.(reason),
  })
}
