// A temporary file of sorted runs. It loses its name as soon as it is open, so it cannot outlive the process, and it is
// encrypted with a key that is only in memory, so no row reaches the disk in the clear.

import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto'
import { type FileHandle, open, unlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onAbort } from '../../base/abort.js'
import { messageOf, TargetError } from '../../base/errors.js'
import type { SpilledRun, SpillFile } from './runs.js'

const CIPHER = 'aes-128-ctr'

/** Nothing is lost if closing fails. */
const closeQuietly = (handle: FileHandle): Promise<void> => handle.close().catch(() => {})

/** The files of scans whose iterators were dropped. */
const dropped = new FinalizationRegistry<FileHandle>(closeQuietly)

class TemporaryFile implements SpillFile {
  readonly #folder = tmpdir()
  readonly #signal: AbortSignal | undefined
  #handle!: FileHandle
  #unlisten: (() => void) | undefined
  #size = 0
  #buffer = new Uint8Array(0)

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal
  }

  async create(): Promise<void> {
    const path = join(this.#folder, `marquet-sort-${randomUUID()}`)
    this.#handle = await this.#checked(open(path, 'wx+', 0o600))
    dropped.register(this, this.#handle, this)
    // A paused caller may never come back to hear of it.
    this.#unlisten = onAbort(this.#signal, () => void this.close())
    await this.#checked(unlink(path))
  }

  async write(blocks: AsyncIterable<Uint8Array>): Promise<SpilledRun> {
    const [key, iv] = [randomBytes(16), randomBytes(16)]
    const cipher = createCipheriv(CIPHER, key, iv)
    const start = this.#size
    const lengths: number[] = []
    let writing: Promise<void> | undefined
    for await (const block of blocks) {
      const encrypted = cipher.update(block)
      await writing
      writing = this.#transfer('write', encrypted, this.#size)
      writing.catch(() => {})
      this.#size += block.length
      lengths.push(block.length)
    }
    await writing
    return {
      largestBlock: lengths.reduce((most, length) => Math.max(most, length), 0),
      read: () => this.#read(start, lengths, createDecipheriv(CIPHER, key, iv)),
    }
  }

  close(): Promise<void> {
    dropped.unregister(this)
    this.#unlisten?.()
    return closeQuietly(this.#handle)
  }

  /** Runs share the buffer, since a merge waits for each block that it asks for. */
  async *#read(
    position: number,
    lengths: readonly number[],
    decipher: { update(bytes: Uint8Array): Uint8Array },
  ): AsyncGenerator<Uint8Array, void, void> {
    for (const length of lengths) {
      if (this.#buffer.length < length) this.#buffer = new Uint8Array(length)
      await this.#transfer('read', this.#buffer.subarray(0, length), position)
      position += length
      yield decipher.update(this.#buffer.subarray(0, length))
    }
  }

  async #transfer(way: 'read' | 'write', bytes: Uint8Array, position: number): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      const range = [bytes, done, bytes.length - done, position + done] as const
      const moved = await this.#checked(
        way === 'read'
          ? this.#handle.read(...range).then(({ bytesRead }) => bytesRead)
          : this.#handle.write(...range).then(({ bytesWritten }) => bytesWritten),
      )
      if (moved === 0) throw this.#failure('it ends early')
      done += moved
    }
  }

  async #checked<T>(call: Promise<T>): Promise<T> {
    try {
      return await call
    } catch (cause) {
      this.#signal?.throwIfAborted()
      const isFull = ['ENOSPC', 'EDQUOT'].includes((cause as NodeJS.ErrnoException).code ?? '')
      throw this.#failure(isFull ? 'the disk is full' : messageOf(cause), cause)
    }
  }

  #failure(reason: string, cause?: unknown): TargetError {
    const variable = process.platform === 'win32' ? 'TEMP' : 'TMPDIR'
    return new TargetError(
      `the sort cannot keep its rows in a temporary file in ${this.#folder}: ${reason}. Set ${variable} to another folder`,
      { cause },
    )
  }
}

export async function openSpillFile(signal: AbortSignal | undefined, _mostBytes: number): Promise<SpillFile> {
  const file = new TemporaryFile(signal)
  await file.create()
  return file
}
