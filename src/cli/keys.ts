// From flags and a key file to the `keys` option. No message here shows what was given, since that may be a key.

import { readFileSync } from 'node:fs'
import { InvalidArgumentError } from '../base/errors.js'
import type { KeyOptions } from '../index.js'
import type { Flags } from './flags.js'
import { type KeyFile, keyOf, keysIn, parseKeyFile } from './key-file.js'

export const KEY_FLAGS = ['footerKey', 'columnKey', 'keyFile', 'aadPrefix', 'allowPlaintext'] as const

function readKeyFile(path: string): KeyFile {
  try {
    return parseKeyFile(readFileSync(path), '--key-file')
  } catch (error) {
    if (error instanceof InvalidArgumentError) throw error
    throw new InvalidArgumentError(`--key-file cannot be read (${(error as NodeJS.ErrnoException).code})`)
  }
}

function columnKeyOf(pair: string): [path: string, key: Uint8Array] {
  const split = pair.lastIndexOf('=')
  if (split < 1) throw new InvalidArgumentError('--column-key takes the form PATH=HEX')
  return [pair.slice(0, split), keyOf(pair.slice(split + 1), 'the key of --column-key')]
}

/** A flag overrides the file. */
export function keysOf(flags: Flags): KeyOptions | undefined {
  if (KEY_FLAGS.every(name => flags[name] === undefined)) return undefined
  const file = flags.keyFile === undefined ? {} : readKeyFile(flags.keyFile)
  const { footerKey: footer = file.footer, aadPrefix = file.aadPrefix, columnKey = [], allowPlaintext } = flags
  const keys = keysIn({ ...file, footer, aadPrefix })
  return { ...keys, columns: { ...keys.columns, ...Object.fromEntries(columnKey.map(columnKeyOf)) }, allowPlaintext }
}
