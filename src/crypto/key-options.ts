import { aBoolean, invalidArgument, type OptionCheck, optionsOf } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'

/** Says which key {@link KeyOptions.retrieve} is asked for. */
export interface KeyRequest {
  /** What the writer stored to identify the key, which may be nothing. It comes from the file, and is not to be trusted. */
  readonly metadata: Uint8Array
  /** The name of the file that needs the key. */
  readonly file: string
  /** The path of the column that needs the key. It is undefined for the footer's key. */
  readonly column?: string
}

/**
 * The keys of encrypted files. Each is an AES key of 16, 24 or 32 bytes. A scan needs only the keys of the columns that it
 * touches. A missing or wrong key, a wrong prefix or a changed byte is a {@link DecryptionError}.
 */
export interface KeyOptions {
  /** Decrypts the footer, or checks its signature, and decrypts the columns that have no key of their own. */
  readonly footer?: Uint8Array
  /** The keys of columns, by their stored paths. The key of a struct, list or map serves all its leaves. */
  readonly columns?: Readonly<Record<string, Uint8Array>>
  /**
   * Gives any other key, or `undefined` if it has none. It is asked once for each key whenever a file is opened, so cache what a
   * key service answers. Keys that the key tools of parquet-java or pyarrow have wrapped are for this function to unwrap.
   */
  readonly retrieve?: (request: KeyRequest) => Uint8Array | undefined | Promise<Uint8Array | undefined>
  /**
   * The prefix that the writer bound the file to, or a function from a file's name to that. Text stands for its UTF-8 bytes. If
   * the file stores its prefix, the two must be equal.
   */
  readonly aadPrefix?: string | Uint8Array | ((file: string) => string | Uint8Array)
  /**
   * Also reads files that are not encrypted, plaintext footers for which `retrieve` has no key and, under an unchecked footer, a
   * plaintext column whose key is in `columns`. By default these are errors, since anyone could have written them.
   */
  readonly allowPlaintext?: boolean
}

const KEY_LENGTHS = [16, 24, 32]

/** Unlike other checks, these never show the value. */
export function checkKey(name: string, key: unknown): void {
  if (key instanceof Uint8Array && KEY_LENGTHS.includes(key.length)) return
  const found = key instanceof Uint8Array ? `${key.length} bytes` : `of the type ${typeof key}`
  throw new InvalidArgumentError(`${name} must be a Uint8Array of 16, 24 or 32 bytes, and is ${found}`)
}

function checkPlainObject(name: string, value: unknown): void {
  if (Object.prototype.toString.call(value) !== '[object Object]')
    throw new InvalidArgumentError(`${name} must be a plain object`)
}

export const checkAadPrefix: OptionCheck = (name, prefix) => {
  if (typeof prefix !== 'string' && !(prefix instanceof Uint8Array))
    throw invalidArgument(name, 'text or a Uint8Array', prefix)
}

const checkMembers = optionsOf<KeyOptions>({
  footer: checkKey,
  columns(name, columns) {
    checkPlainObject(name, columns)
    for (const [path, key] of Object.entries(columns as object)) checkKey(`${name}[${JSON.stringify(path)}]`, key)
  },
  retrieve(name, retrieve) {
    if (typeof retrieve !== 'function') throw new InvalidArgumentError(`${name} must be a function`)
  },
  aadPrefix: (name, prefix) => typeof prefix === 'function' || checkAadPrefix(name, prefix),
  allowPlaintext: aBoolean,
})

export const checkKeyOptions: OptionCheck = (name, keys) => {
  checkPlainObject(name, keys)
  checkMembers(name, keys)
}

/** Checks the keys and copies them, so that the caller may wipe its own. */
export function copyKeys(name: string, keys: KeyOptions): KeyOptions {
  checkKeyOptions(name, keys)
  const { footer, columns = {}, ...rest } = keys
  const copies = Object.entries(columns).map(([path, key]) => [path, new Uint8Array(key)])
  return { ...rest, footer: footer && new Uint8Array(footer), columns: Object.fromEntries(copies) }
}
