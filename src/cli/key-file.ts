// Keys as a person writes them down. The viewer's page imports this file too, and so it uses nothing of Node's.
// No message here shows what was given, since that may be a key.

import { isObject } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { KeyOptions } from '../crypto/key-options.js'

const KEY_FILE_FORM =
  '{"footer": HEX, "columns": {PATH: HEX}, "metadata": {TEXT: HEX}, "aadPrefix": TEXT}, each optional'

/** Each key is hexadecimal. */
export interface KeyFile {
  readonly footer?: string
  readonly columns?: Readonly<Record<string, string>>
  /** By the key metadata that a file stores, as text. */
  readonly metadata?: Readonly<Record<string, string>>
  readonly aadPrefix?: string
}

/** `subject` is what a message calls the key. */
export function keyOf(hex: unknown, subject: string): Uint8Array {
  if (typeof hex === 'string' && /^([\da-f]{16}){2,4}$/i.test(hex))
    return Uint8Array.from(hex.match(/../g) ?? [], pair => Number.parseInt(pair, 16))
  throw new InvalidArgumentError(`${subject} must be 32, 48 or 64 hexadecimal digits`)
}

function isKeyFile(value: unknown): value is KeyFile {
  if (!isObject(value)) return false
  const { footer: _, columns = {}, metadata = {}, aadPrefix = '', ...others } = value as KeyFile
  return isObject(columns) && isObject(metadata) && typeof aadPrefix === 'string' && Object.keys(others).length === 0
}

/** `subject` is what a message calls the file. */
export function parseKeyFile(bytes: Uint8Array, subject: string): KeyFile {
  let parsed: unknown
  try {
    // Windows PowerShell redirects as UTF-16.
    parsed = JSON.parse(new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes))
  } catch {
    // The parser's message quotes the text.
  }
  if (!isKeyFile(parsed)) throw new InvalidArgumentError(`${subject} must hold JSON of the form ${KEY_FILE_FORM}`)
  const { footer, columns = {}, metadata = {} } = parsed
  for (const hex of [footer === undefined ? [] : [footer], Object.values(columns), Object.values(metadata)].flat())
    keyOf(hex, `each key in ${subject}`)
  return parsed
}

export function keysIn({ footer, columns = {}, metadata, aadPrefix }: KeyFile): KeyOptions {
  const listed = (keys: KeyFile['columns'] = {}): [string, Uint8Array][] =>
    Object.entries(keys).map(([name, hex]) => [name, keyOf(hex, `the key of ${name}`)])
  const byMetadata = new Map(listed(metadata))
  return {
    footer: footer === undefined ? undefined : keyOf(footer, 'the footer key'),
    columns: Object.fromEntries(listed(columns)),
    retrieve: metadata && (request => byMetadata.get(new TextDecoder().decode(request.metadata))),
    aadPrefix,
  }
}
