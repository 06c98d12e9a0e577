// Short ways to read a file through the public API, and to say how that must fail.

import { expect } from 'vitest'
import { type ByteSource, type OpenOptions, open, type ScanOptions, type Source } from '../../src/index.js'
import type { Row } from './writer/index.js'

export type ReadOptions = OpenOptions & Pick<ScanOptions, 'batchSize'>

export async function readRows(source: Source, { batchSize, ...options }: ReadOptions = {}): Promise<Row[]> {
  return (await open(source, options)).scan({ batchSize }).toArray()
}

/** The values of the first column. */
export async function readValues(source: Source, options?: ReadOptions): Promise<unknown[]> {
  return (await readRows(source, options)).map(row => Object.values(row)[0])
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const collected: T[] = []
  for await (const item of items) collected.push(item)
  return collected
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index)

export async function expectFailure(
  work: Promise<unknown>,
  kind: abstract new (...parameters: never[]) => Error,
  message: RegExp,
): Promise<void> {
  await expect(work).rejects.toBeInstanceOf(kind)
  await expect(work).rejects.toThrow(message)
}

export interface RecordingSource extends ByteSource {
  readonly reads: { offset: number; length: number }[]
}

export function recordingSource(bytes: Uint8Array): RecordingSource {
  const reads: RecordingSource['reads'] = []
  return {
    size: bytes.length,
    reads,
    async read(offset, length) {
      reads.push({ offset, length })
      return bytes.subarray(offset, offset + length)
    },
  }
}
