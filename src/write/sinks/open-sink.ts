import { invalidArgument } from '../../base/arguments.js'
import { InvalidArgumentError, UnsupportedError } from '../../base/errors.js'
import type { RemoteOptions } from '../../io/remote/options.js'
import { isLocal, isWritable, schemeOf } from '../../io/schemes.js'
import type { Sink } from '../../io/sink.js'
import type { CreateOptions, StorePath } from '../../io/store.js'
import { openNodeStream, openPath } from './node-sinks.js'
import type { NodeWritable } from './sink.js'
import { WebStreamSink } from './web-stream-sink.js'

/**
 * Where a file goes: a path, a `file:` URL, an address at S3, Google Cloud or Azure, a Node `Writable`, or a web
 * `WritableStream` such as a `FileSystemWritableFileStream`.
 */
export type Target = string | URL | NodeWritable | WritableStream<Uint8Array<ArrayBuffer>>

const hasMethods = (target: unknown, ...names: string[]): boolean =>
  names.every(name => typeof (target as Record<string, unknown> | null | undefined)?.[name] === 'function')

const isWebStream = (target: unknown): target is WritableStream => hasMethods(target, 'getWriter')
const isNodeStream = (target: unknown): target is NodeWritable => hasMethods(target, 'write', 'end', 'on')

/** Finds the store of a file or folder that is to be written. All that goes through it shares connections and credentials. */
export async function resolveTarget(target: string | URL, options: RemoteOptions): Promise<StorePath> {
  if (!isWritable(target)) {
    // The rest of the URL stays out of the message, as it may hold a secret.
    throw new UnsupportedError(
      `${schemeOf(target)} URLs cannot be written to; write to a path, to a bucket or to a stream`,
    )
  }
  const { Stores } = await import('../../io/open-source.js')
  return new Stores(options).resolve(target)
}

function fileUrl(target: string | URL): URL {
  try {
    return new URL(target)
  } catch {
    throw new InvalidArgumentError(`${target} is not a valid URL`)
  }
}

/** Call it before awaiting anything else: until then, nothing listens for a Node stream's errors. */
export async function openSink(target: Target, options: Partial<CreateOptions> & RemoteOptions = {}): Promise<Sink> {
  if (isWebStream(target)) return new WebStreamSink(target)
  if (isNodeStream(target)) return openNodeStream(target)
  if (!(target instanceof URL) && (typeof target !== 'string' || target === ''))
    throw invalidArgument(
      'the target',
      'a path, a file: URL, an address in a bucket, a Node Writable or a WritableStream',
      target,
    )
  const { overwrite = true, signal } = options
  // Unlike the local store, this makes no folders: for one file, a missing folder is more likely a typing mistake.
  if (isLocal(target)) return openPath(schemeOf(target) ? fileUrl(target) : target, overwrite)
  const { store, path } = await resolveTarget(target, options)
  return store.create(path, { overwrite, signal })
}
