import { constants, type Stats } from 'node:fs'
import { access, type FileHandle, link, open, rename } from 'node:fs/promises'
import { dirname } from 'node:path'
import { type Pieces, slicePieces } from '../../base/bytes.js'
import { type Destination, findDestination, statIfThere } from './destination.js'
import { codeOf, fileError, refusal } from './file-errors.js'
import { Fuse } from './fuse.js'
import type { Sink } from './sink.js'
import { removeTemporary, temporaryBeside } from './temporary-files.js'

/** Node counts the bytes of one call in 31 bits. */
const MAX_WRITE_BYTES = 1 << 30
const PERMISSIONS = 0o777
/** What a file system says when it has no such thing as a sync. */
const CANNOT_SYNC = ['EINVAL', 'ENOTSUP', 'ENOSYS']

/** Node warns of a handle that is collected while open, and later versions throw. A writer may be dropped. */
const openHandles = new Set<FileHandle>()

const ignore = (): void => {}

/** Writes straight to what cannot be replaced: a device, a FIFO or a descriptor. */
class DirectSink implements Sink {
  readonly name: string
  protected readonly handle: FileHandle
  protected readonly fuse: Fuse

  constructor(name: string, handle: FileHandle) {
    this.name = name
    this.handle = handle
    this.fuse = new Fuse(name, cause => fileError(cause, name))
    openHandles.add(handle)
  }

  async write(pieces: Pieces): Promise<void> {
    let rest: Pieces = pieces.filter(piece => piece.length > 0)
    while (rest.length > 0) {
      const { bytesWritten } = await this.fuse.guard(() => this.handle.writev(slicePieces(rest, 0, MAX_WRITE_BYTES)))
      if (bytesWritten === 0) throw this.fuse.blow(new Error('it takes no more bytes'))
      rest = slicePieces(rest, bytesWritten)
    }
  }

  close(): Promise<void> {
    return this.fuse.guard(() => this.release())
  }

  async abort(reason: unknown): Promise<void> {
    this.fuse.abort(reason)
    // Closing waits for a write under way, which waits for as long as a FIFO is not read.
    this.release().catch(ignore)
  }

  protected release(): Promise<void> {
    openHandles.delete(this.handle)
    return this.handle.close()
  }
}

interface Move {
  readonly temporary: string
  readonly target: string
  readonly overwrite: boolean
}

/** Writes a temporary file, which takes the target's name once it is whole and on the disk. */
class AtomicSink extends DirectSink {
  readonly #move: Move
  #moving: Promise<void> | undefined

  constructor(name: string, handle: FileHandle, move: Move) {
    super(name, handle)
    this.#move = move
  }

  override async write(pieces: Pieces): Promise<void> {
    try {
      await super.write(pieces)
    } catch (error) {
      await this.abort(error)
      throw error
    }
  }

  override async close(): Promise<void> {
    try {
      await this.fuse.guard(() => sync(this.handle))
      await super.close()
      this.fuse.check()
      // From here an abort is too late, and must not make a file that was stored look as if it had not been.
      this.#moving = moveIntoPlace(this.#move)
      await this.#moving
    } catch (cause) {
      const failure = this.fuse.blow(cause)
      await this.abort(failure)
      throw failure
    }
    await removeTemporary(this.#move.temporary)
    await syncFolder(dirname(this.#move.target))
  }

  override async abort(reason: unknown): Promise<void> {
    if (this.#moving) await this.#moving.catch(ignore)
    this.fuse.abort(reason)
    await this.release().catch(ignore)
    await removeTemporary(this.#move.temporary)
  }
}

async function sync(handle: FileHandle): Promise<void> {
  try {
    await handle.sync()
  } catch (error) {
    if (!CANNOT_SYNC.includes(codeOf(error))) throw error
  }
}

/** Makes the new name outlast a power cut, where the system allows. The file is in place either way. */
async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, 'r').catch(ignore)
  await folder?.sync().catch(ignore)
  await folder?.close().catch(ignore)
}

async function moveIntoPlace({ temporary, target, overwrite }: Move): Promise<void> {
  if (overwrite) return rename(temporary, target)
  try {
    // Unlike a rename, this fails if the name is taken.
    await link(temporary, target)
  } catch (error) {
    if (codeOf(error) === 'EEXIST') throw error
    // FAT and many network mounts have no hard links, which leaves a moment between the look and the move.
    if (await statIfThere(target)) throw refusal('EEXIST')
    await rename(temporary, target)
  }
}

/** As far as it is allowed: only root gives a file away, and some file systems have neither owners nor modes. */
async function inherit(handle: FileHandle, { uid, gid, mode }: Stats): Promise<void> {
  await handle
    .chown(uid, gid)
    .catch(() => handle.chown(-1, gid))
    .catch(ignore)
  await handle.chmod(mode & PERMISSIONS).catch(ignore)
}

async function openAtomic(name: string, { path, existing }: Destination, overwrite: boolean): Promise<Sink> {
  // A rename asks only for the folder's permission, and would replace a file that was made read-only.
  if (existing) await access(path, constants.W_OK)
  const temporary = temporaryBeside(path)
  try {
    const handle = await open(temporary, 'wx', existing ? 0o600 : 0o666)
    if (existing) await inherit(handle, existing)
    return new AtomicSink(name, handle, { temporary, target: path, overwrite })
  } catch (error) {
    await removeTemporary(temporary)
    throw error
  }
}

export async function openFileSink(name: string, overwrite: boolean): Promise<Sink> {
  try {
    const destination = await findDestination(name)
    const { path, existing, isDescriptor } = destination
    if (isDescriptor) return new DirectSink(name, await open(path, constants.O_WRONLY | constants.O_APPEND))
    const holdsData = existing?.isFile() || existing?.isBlockDevice()
    if (holdsData && !overwrite) throw refusal('EEXIST')
    if (existing && !existing.isFile()) return new DirectSink(name, await open(path, constants.O_WRONLY))
    return await openAtomic(name, destination, overwrite)
  } catch (cause) {
    throw fileError(cause, name)
  }
}
