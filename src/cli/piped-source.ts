import { appendFileSync, createReadStream, mkdtempSync, openSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { InvalidArgumentError, MarquetError, messageOf, SourceError } from '../base/errors.js'
import type { ByteSource, Source } from '../index.js'
import { readDescriptor } from '../io/file-source.js'

/** Parquet is read from its end, and text twice, so a stream goes to a temporary file first. Memory would limit its size. */
export async function spool(name: string, stream: AsyncIterable<Uint8Array>): Promise<ByteSource> {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'marquet-'))
    const descriptor = openSync(join(folder, 'input'), 'wx+')
    // An open file outlives its name, so nothing is left behind however the process ends.
    rmSync(folder, { recursive: true })
    let size = 0
    for await (const chunk of stream) {
      appendFileSync(descriptor, chunk)
      size += chunk.length
    }
    return { name, size, read: (offset, length) => readDescriptor(descriptor, offset, length) }
  } catch (cause) {
    if (cause instanceof MarquetError) throw cause
    throw new SourceError(`cannot copy it to a temporary file: ${messageOf(cause)}`, { file: name, cause })
  }
}

function isPipe(path: string): boolean {
  try {
    return statSync(path).isFIFO()
  } catch {
    // Opening it gives the better message.
    return false
  }
}

export const isStandardInput = (argument: string): boolean => argument === '-' || argument === '/dev/stdin'

/** `-` is standard input, and a path may be a pipe, as `<(…)` gives. */
async function sourceOf(argument: string): Promise<Source> {
  if (!isStandardInput(argument)) return isPipe(argument) ? spool(argument, createReadStream(argument)) : argument
  if (process.stdin.isTTY) throw new InvalidArgumentError('standard input is a terminal: pipe a file in, or name one')
  return spool('<stdin>', process.stdin)
}

export async function sourcesOf(operands: readonly string[]): Promise<Source[]> {
  if (operands.filter(isStandardInput).length > 1)
    throw new InvalidArgumentError('standard input can be read only once')
  const sources: Source[] = []
  for (const operand of operands) sources.push(await sourceOf(operand))
  return sources
}
