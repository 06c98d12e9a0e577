// From flags and a key file to the `keys` option. No message here shows what was given, since that may be a key.

import { readFileSync } from 'node:fs'
import { isObject } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { KeyOptions } from '../index.js'
import type { Flags } from './flags.js'

export const KEY_FLAGS = ['footerKey', 'columnKey', 'keyFile', 'aadPrefix', 'allowPlaintext'] as const

const KEY_FILE_FORM =
  '{"footer": HEX, "columns": {PATH: HEX}, "metadata": {TEXT: HEX}, "aadPrefix": TEXT}, each optional'

interface KeyFile {
  readonly footer?: unknown
  readonly columns?: object
  /** By the key metadata that a file stores, as text. */
  readonly metadata?: object
  readonly aadPrefix?: string
}

function keyOf(hex: unknown, where: string): Uint8Array {
  if (typeof hex === 'string' && /^([\da-f]{16}){2,4}$/i.test(hex)) return Buffer.from(hex, 'hex')
  throw new InvalidArgumentError(`${where} must be 32, 48 or 64 hexadecimal digits`)
}

function isKeyFile(value: unknown): value is KeyFile {
  if (!isObject(value)) return false
  const { footer: _, columns = {}, metadata = {}, aadPrefix = '', ...others } = value as KeyFile
  return isObject(columns) && isObject(metadata) && typeof aadPrefix === 'string' && Object.keys(others).length === 0
}

function readKeyFile(path: string): KeyFile {
  let parsed: unknown
  try {
    const bytes = readFileSync(path)
    // Windows PowerShell redirects as UTF-16.
    parsed = JSON.parse(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes))
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code) throw new InvalidArgumentError(`--key-file cannot be read (${code})`)
  }
  if (isKeyFile(parsed)) return parsed
  throw new InvalidArgumentError(`--key-file must hold JSON of the form ${KEY_FILE_FORM}`)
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
  const listed = (keys: object = {}): [string, Uint8Array][] =>
    Object.entries(keys).map(([name, hex]) => [name, keyOf(hex, 'each key in --key-file')])
  const byMetadata = new Map(listed(file.metadata))
  const footer = flags.footerKey ?? file.footer
  return {
    footer: footer === undefined ? undefined : keyOf(footer, 'the footer key'),
    columns: Object.fromEntries([...listed(file.columns), ...(flags.columnKey ?? []).map(columnKeyOf)]),
    retrieve: file.metadata && (({ metadata }) => byMetadata.get(new TextDecoder().decode(metadata))),
    aadPrefix: flags.aadPrefix ?? file.aadPrefix,
    allowPlaintext: flags.allowPlaintext,
  }
}
