import { randomBytes } from 'node:crypto'
import { unlinkSync } from 'node:fs'
import { unlink } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'

/** Enough to tell whose it is, and short enough for any file system. */
const KEPT_CHARACTERS = 24

const unfinished = new Set<string>()

function removeAll(): void {
  for (const path of unfinished) {
    try {
      unlinkSync(path)
    } catch {
      // It is gone already, or there is nobody left to tell.
    }
  }
}

/** Names a file beside `target`, which is removed if the process exits first. Readers of a folder pass over a leading dot. */
export function temporaryBeside(target: string): string {
  const hint = Array.from(basename(target)).slice(0, KEPT_CHARACTERS).join('')
  const path = join(dirname(target), `.${hint}.${randomBytes(6).toString('hex')}.tmp`)
  if (unfinished.size === 0) process.on('exit', removeAll)
  unfinished.add(path)
  return path
}

/** Never fails. */
export async function removeTemporary(path: string): Promise<void> {
  await unlink(path).catch(() => {})
  if (unfinished.delete(path) && unfinished.size === 0) process.off('exit', removeAll)
}
