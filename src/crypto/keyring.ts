import { fromBase64, toBase64 } from '../base/bytes.js'
import { DecryptionError, MissingKeyError } from '../base/errors.js'
import { formatPath } from '../schema/path.js'
import { checkAadPrefix, checkKey, type KeyOptions } from './key-options.js'

/** Which key a part of a file needs. Plain data, and no secret. */
export interface KeyName {
  /** Absent for the footer's key. */
  readonly column?: readonly string[]
  /** In base64. */
  readonly metadata: string
}

export const keyName = (metadata: Uint8Array | undefined, column?: readonly string[]): KeyName => ({
  column,
  metadata: metadata ? toBase64(metadata) : '',
})

/** The keys of one file. */
export class Keyring {
  readonly #options: KeyOptions
  readonly #file: string
  readonly #retrieved = new Map<string, Promise<Uint8Array | undefined>>()

  constructor(options: KeyOptions, file: string) {
    this.#options = options
    this.#file = file
  }

  /** Whether a plaintext footer may go unverified, if its key is not found. */
  get mayLackFooterKey(): boolean {
    return !this.#options.retrieve || this.#options.allowPlaintext === true
  }

  /** Whether the caller takes the column to be encrypted, and reads no plaintext. */
  insistsOnKey(path: readonly string[]): boolean {
    return !this.#options.allowPlaintext && this.#columnKey(path) !== undefined
  }

  aadPrefix(): Uint8Array | undefined {
    const { aadPrefix } = this.#options
    const prefix = typeof aadPrefix === 'function' ? aadPrefix(this.#file) : aadPrefix
    if (aadPrefix !== undefined) checkAadPrefix('what keys.aadPrefix gives', prefix)
    return typeof prefix === 'string' ? new TextEncoder().encode(prefix) : prefix
  }

  async find(name: KeyName): Promise<Uint8Array | undefined> {
    const given = name.column ? this.#columnKey(name.column) : this.#options.footer
    if (given || !this.#options.retrieve) return given
    const id = JSON.stringify(name)
    const key = this.#retrieved.get(id) ?? this.#retrieve(name)
    this.#retrieved.set(id, key)
    // A failure is not cached, since the key service may answer for the next scan.
    const forget = (): boolean => this.#retrieved.delete(id)
    key.then(found => found ?? forget(), forget)
    return key
  }

  async require(name: KeyName): Promise<Uint8Array> {
    const key = await this.find(name)
    if (key) return key
    const which = name.column ? 'a key of its own' : 'the footer key'
    throw new MissingKeyError(`it is encrypted with ${which}, which was not given`)
  }

  #columnKey(path: readonly string[]): Uint8Array | undefined {
    const { columns = {} } = this.#options
    const parents = path.map((_, dropped) => path.slice(0, path.length - dropped))
    const given = parents.flatMap(names => [formatPath(names), names.join('.')]).find(at => Object.hasOwn(columns, at))
    return given === undefined ? undefined : columns[given]
  }

  async #retrieve({ column, metadata }: KeyName): Promise<Uint8Array | undefined> {
    const request = { metadata: fromBase64(metadata), file: this.#file, column: column && formatPath(column) }
    let key: Uint8Array | undefined
    try {
      key = (await this.#options.retrieve?.(request)) ?? undefined
    } catch (cause) {
      // The callback's error message is left out, since it may hold a key.
      throw new DecryptionError("keys.retrieve failed; this error's cause says why", { cause })
    }
    if (key !== undefined) checkKey('what keys.retrieve gives', key)
    return key && new Uint8Array(key)
  }
}
