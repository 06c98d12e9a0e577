// Keeps the output off files that are to stay. Files are told by device and inode, whatever links lead to them.

import { type BigIntStats, fstatSync, realpathSync, statSync } from 'node:fs'
import { basename, dirname, sep } from 'node:path'
import { InvalidArgumentError, TargetError } from '../../base/errors.js'
import { isPlainlyTable } from '../../iceberg/recognise.js'
import { METADATA_ENDING } from '../../io/folder-rules.js'
import { pathOf } from '../../io/local-store.js'
import { fileFinder, urlOf } from '../../io/open-source.js'
import type { Scannable } from '../flags.js'
import { isStandardInput } from '../piped-source.js'

const STDIN = 0
const STDOUT = 1

/** Undefined for a remote file. */
function localPath(operand: string): string | undefined {
  if (/^s3[an]?:\/\//i.test(operand)) return undefined
  const url = urlOf(operand)
  return url ? (url.protocol === 'file:' ? pathOf(url) : undefined) : operand
}

/** Errors are ignored here, since opening the file later gives a better message. */
function statOf(file: string | number | undefined): BigIntStats | undefined {
  try {
    if (file === undefined) return undefined
    return typeof file === 'number' ? fstatSync(file, { bigint: true }) : statSync(file, { bigint: true })
  } catch {
    return undefined
  }
}

function holds(folder: string, path: string): boolean {
  return statOf(folder)?.isDirectory() === true && realpathSync(path).startsWith(realpathSync(folder) + sep)
}

export class Guard {
  readonly #target: string
  /** Undefined for standard output. */
  readonly #path: string | undefined
  /** The target, if it is a regular file. Writing to anything else destroys no data. */
  readonly #existing: BigIntStats | undefined

  constructor(target: string) {
    this.#target = target
    const isStdout = target === '-' || target === '/dev/stdout'
    this.#path = isStdout ? undefined : localPath(target)
    const stats = statOf(isStdout ? STDOUT : this.#path)
    this.#existing = stats?.isFile() ? stats : undefined
  }

  async check(operands: readonly string[], mayReplace: boolean): Promise<void> {
    if (!this.#existing) return
    for (const operand of operands) {
      if (await this.#isPartOf(operand)) throw this.#refusal(operand)
    }
    if (this.#path && !mayReplace)
      throw new TargetError('it already exists; --force replaces it', { file: this.#target })
  }

  /** A table's data files may lie outside its folder, and a catalog's table has none. */
  async checkTable(table: Scannable, operand: string): Promise<void> {
    if (!this.#existing || !this.#path) return
    for await (const { dataFile } of table.scan().files()) {
      const { source } = await dataFile.open(undefined)
      if (this.#is(source.localFile?.path)) throw this.#refusal(operand)
    }
  }

  async #isPartOf(operand: string): Promise<boolean> {
    if (isStandardInput(operand)) return this.#is(STDIN)
    const path = localPath(operand)
    if (path === undefined) return false
    if (this.#is(path)) return true
    const isInTable = METADATA_ENDING.test(path) && basename(dirname(path)) === 'metadata'
    const folder = isInTable ? dirname(dirname(path)) : path
    if (this.#path && holds(folder, this.#path)) return true
    if (isPlainlyTable(operand)) return false
    const files = await fileFinder({ takesAnyFormat: true })(operand).catch(() => [])
    return files.some(({ name }) => this.#is(name))
  }

  #is(file: string | number | undefined): boolean {
    const stats = statOf(file)
    return stats !== undefined && stats.ino === this.#existing?.ino && stats.dev === this.#existing.dev
  }

  #refusal(operand: string): InvalidArgumentError {
    const output = this.#path ? this.#target : 'standard output'
    const input = isStandardInput(operand) ? 'on standard input' : operand
    return new InvalidArgumentError(`${output} would overwrite the input ${input}; write to another file`)
  }
}
