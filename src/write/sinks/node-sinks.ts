import type { Writable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { invalidArgument } from '../../base/arguments.js'
import { openFileSink } from './file-sinks.js'
import { NodeStreamSink } from './node-stream-sink.js'
import type { NodeWritable, Sink } from './sink.js'

function pathOf(url: URL): string {
  try {
    return fileURLToPath(url)
  } catch {
    throw invalidArgument('a file: URL', 'an absolute local path', String(url))
  }
}

export function openPath(target: string | URL, overwrite: boolean): Promise<Sink> {
  const path = typeof target === 'string' ? target : pathOf(target)
  if (path.includes('\0')) throw invalidArgument('the target', 'a path without a null character', path)
  return openFileSink(path, overwrite)
}

export const openNodeStream = (stream: NodeWritable): Sink => new NodeStreamSink(stream as Writable)
