// What a path stands for, once its symbolic links are followed.

import type { Stats } from 'node:fs'
import { lstat, readlink, realpath } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, sep } from 'node:path'
import { codeOf, refusal } from './file-errors.js'

const MAX_LINKS = 40
/** Where `/dev/stdout` and its like lead. */
const DESCRIPTORS = /^\/(dev|proc\/\d+(\/task\/\d+)?)\/fd$/

export interface Destination {
  /** Absolute, so that a later change of the working folder does not move it. */
  readonly path: string
  readonly existing?: Stats
  /** A file that the process was given open, and that its owner would lose sight of if it were replaced. */
  readonly isDescriptor?: boolean
}

export async function statIfThere(path: string): Promise<Stats | undefined> {
  try {
    return await lstat(path)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined
    throw error
  }
}

/** Follows the last link by hand, since it may name a file that is not there yet. */
export async function findDestination(given: string): Promise<Destination> {
  let next = given
  for (let links = 0; links <= MAX_LINKS; links++) {
    if (next.endsWith('/') || next.endsWith(sep)) throw refusal('EISDIR')
    const folder = await realpath(dirname(next))
    const path = join(folder, basename(next))
    if (DESCRIPTORS.test(folder)) return { path, isDescriptor: true }
    const existing = await statIfThere(path)
    if (existing?.isDirectory()) throw refusal('EISDIR')
    if (!existing?.isSymbolicLink()) return { path, existing }
    const link = await readlink(path)
    // `join` would cancel a `..` against a link before it.
    next = isAbsolute(link) ? link : folder + sep + link
  }
  throw refusal('ELOOP')
}
