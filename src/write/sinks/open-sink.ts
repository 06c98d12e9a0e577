import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError, UnsupportedError } from '../../base/errors.js'
import { openNodeStream, openPath } from './node-sinks.js'
import type { NodeWritable, Sink } from './sink.js'
import { WebStreamSink } from './web-stream-sink.js'

/** A path, a `file:` URL, a Node `Writable`, or a web `WritableStream` such as a `FileSystemWritableFileStream`. */
export type Target = string | URL | NodeWritable | WritableStream<Uint8Array<ArrayBuffer>>

interface SinkOptions {
  /** `false` makes a file that is already at the path an error. */
  readonly overwrite?: boolean
}

const hasMethods = (target: unknown, ...names: string[]): boolean =>
  names.every(name => typeof (target as Record<string, unknown> | null | undefined)?.[name] === 'function')

const isWebStream = (target: unknown): target is WritableStream => hasMethods(target, 'getWriter')
const isNodeStream = (target: unknown): target is NodeWritable => hasMethods(target, 'write', 'end', 'on')

function localTarget(target: string | URL): string | URL {
  // One letter is a drive. The rest of a URL stays out of messages, as it may hold a secret.
  const scheme = typeof target === 'string' ? /^([a-z][a-z\d+.-]+:)\/\//i.exec(target)?.[1] : target.protocol
  if (scheme === undefined) return target
  if (scheme.toLowerCase() !== 'file:') {
    throw new UnsupportedError(`${scheme} URLs cannot be written to; write to a path or a stream, and upload that`)
  }
  try {
    return new URL(target)
  } catch {
    throw new InvalidArgumentError(`${target} is not a valid URL`)
  }
}

/** Call it before awaiting anything else: until then, nothing listens for a Node stream's errors. */
export async function openSink(target: Target, { overwrite = true }: SinkOptions = {}): Promise<Sink> {
  if (isWebStream(target)) return new WebStreamSink(target)
  if (isNodeStream(target)) return openNodeStream(target)
  if (target instanceof URL || (typeof target === 'string' && target !== '')) {
    return openPath(localTarget(target), overwrite)
  }
  throw invalidArgument('the target', 'a path, a file: URL, a Node Writable or a WritableStream', target)
}
