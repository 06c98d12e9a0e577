import { InvalidArgumentError } from '../../index.js'
import { invalidArgument } from '../../low-level/index.js'

/** Hadoop's keys and values. It loads no XML files, and no message shows a value, which may be a secret. */
export class Configuration {
  readonly #values: Map<string, string>

  /** Copies another. Hadoop's `loadDefaults` is accepted too, but there are none to load. */
  constructor(other?: Configuration | boolean) {
    if (other !== undefined && typeof other !== 'boolean' && !(other instanceof Configuration)) {
      throw new InvalidArgumentError('a Configuration is made empty or from another, and then filled with set')
    }
    this.#values = new Map(other instanceof Configuration ? other.#values : [])
  }

  /** Spaces around the key are dropped. */
  set(key: string, value: string): void {
    if (typeof key !== 'string') throw invalidArgument('a key', 'text', key)
    if (typeof value !== 'string') throw new InvalidArgumentError(`the value of ${key} must be text`)
    this.#values.set(key.trim(), value)
  }

  /** Stores the value as text. */
  setBoolean(key: string, value: boolean): void {
    this.set(key, String(value))
  }

  /** Stores the value as text. */
  setInt(key: string, value: number): void {
    this.set(key, String(value))
  }

  /** Stores the value as text. */
  setLong(key: string, value: bigint | number): void {
    this.set(key, String(value))
  }

  /** Removes the key, if it is there. */
  unset(key: string): void {
    this.#values.delete(key)
  }

  /** Null for a key that is not set. */
  get(key: string): string | null
  /** The fallback for a key that is not set. */
  get(key: string, fallback: string): string
  get(key: string, fallback?: string): string | null {
    return this.#values.get(key) ?? fallback ?? null
  }

  /** Throws for text that is neither `true` nor `false`, which Hadoop passes over. */
  getBoolean(key: string, fallback: boolean): boolean {
    const text = this.get(key)?.trim().toLowerCase()
    if (!text) return fallback
    if (text === 'true' || text === 'false') return text === 'true'
    throw new InvalidArgumentError(`the value of ${key} must be true or false`)
  }
}
