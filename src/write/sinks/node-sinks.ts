import type { Writable } from 'node:stream'
import { invalidArgument } from '../../base/arguments.js'
import { pathOf } from '../../io/local-files.js'
import { openFileSink } from './file-sinks.js'
import { NodeStreamSink } from './node-stream-sink.js'
import type { NodeWritable, Sink } from './sink.js'

export function openPath(target: string | URL, overwrite: boolean): Promise<Sink> {
  const path = typeof target === 'string' ? target : pathOf(target)
  if (path.includes('\0')) throw invalidArgument('the target', 'a path without a null character', path)
  return openFileSink(path, overwrite)
}

export const openNodeStream = (stream: NodeWritable): Sink => new NodeStreamSink(stream as Writable)
