import { InvalidArgumentError } from '../../index.js'
import { invalidArgument } from '../../low-level/index.js'

/**
 * Hadoop's keys and values. It loads no XML, expands no `${…}`, and shows no value in a message, since that may be a
 * secret.
 *
 * A reader follows the keys of {@link ParquetReaderBuilder} and {@link ReadSupport}, Marquet's limits under keys such
 * as `marquet.limits.expansion`, and those below. It ignores all others.
 *
 * | Key, after `fs.s3a.` | Meaning |
 * | --- | --- |
 * | `access.key`, `secret.key`, `session.token` | Credentials. Without them, the usual ones are looked for. |
 * | `endpoint` | A URL, or a host and port |
 * | `connection.ssl.enabled` | `false` gives `http:` to an endpoint that has no scheme. |
 * | `endpoint.region` | The region. Without it, `AWS_REGION` or the bucket gives one. |
 * | `path.style.access` | Unlike Hadoop's, it is true by default with an endpoint. It is always true with an IP address. |
 * | `requester.pays.enabled` | Agrees to pay for the requests. |
 * | `aws.credentials.provider` | Class names, of which the first that has credentials is used |
 * | `bucket.NAME.` and any of these | Overrides that key for one bucket. |
 *
 * | Provider | Gives |
 * | --- | --- |
 * | `AnonymousAWSCredentialsProvider` | Unsigned requests |
 * | `SimpleAWSCredentialsProvider`, `TemporaryAWSCredentialsProvider` | The keys above, without and with the token |
 * | `EnvironmentVariableCredentialsProvider` | The `AWS_` variables |
 * | Those for the default chain, profiles, instances, containers and web identities | The usual credentials, in their usual order. Later providers are not asked. |
 * | Any other, such as `AssumedRoleCredentialProvider` | An `UnsupportedError` |
 */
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
