// Makes requests that are safe to repeat: a bounded number at once, and again after a setback.

import { onAbort, sleep } from '../../base/abort.js'
import { MarquetError, messageOf, SourceError } from '../../base/errors.js'
import type { RemoteOptions } from './options.js'
import { type Address, follow, noteOnDroppedHeaders } from './redirects.js'
import { Reply, RetryableError, StallError, Watchdog } from './reply.js'

const FIRST_BACKOFF_MS = 100
const MAX_WAIT_MS = 60_000
/** The length of Hugging Face's windows. */
const MAX_QUOTA_WAIT_S = 300

/** Something to fetch. */
export interface Target {
  /** What messages call it. It holds no secret. */
  readonly name: string
  /** Called for each attempt, so that a signature is fresh. */
  address(): Promise<Address>
  /** Whether a redirect is for `explain`, and not to be followed. */
  declines?(redirect: Reply): boolean
  /** Says why the server refused, where it knows better than the status does. Throws a `RetryableError` to try again. */
  explain?(reply: Reply): Promise<string | undefined>
  /** What the server said of a failure that may pass. */
  detail?(reply: Reply): Promise<string | undefined>
}

/** A target that may give an address which it has learnt from a redirect. */
export interface ShortcutTarget extends Target {
  /** Hears that a request for `url` has succeeded: where it ended, and which headers went that far. */
  arrived(url: string, destination: Address): void
  /** Hears that a request has failed. True if it took a shortcut, which is then forgotten. */
  dropShortcut(url: string): boolean
}

export interface Exchange<T> {
  /** The `Range` to ask for next, without its unit. */
  range?(): string
  /** Statuses besides 200 and 206 that `receive` takes. */
  readonly expected?: readonly number[]
  /** Throws a `RetryableError` to try again. */
  receive(reply: Reply): Promise<T>
  /** A count that grows as the exchange gets on. An attempt that raises it is not held against it. */
  progress?(): number
  readonly attempts?: number
}

const REFUSALS: Record<number, string> = {
  401: 'the server wants credentials',
  403: 'access is denied',
  404: 'there is no such file',
  410: 'there is no such file any more',
}

const isPassing = (status: number): boolean => status === 408 || status === 429 || (status >= 500 && status !== 501)

function retryAfterMs(headers: Headers): number | undefined {
  const text = headers.get('retry-after') ?? ''
  const ms = /^\d+$/.test(text) ? 1000 * Number(text) : Date.parse(text) - Date.now()
  return Number.isNaN(ms) ? undefined : Math.min(ms, MAX_WAIT_MS)
}

/** How long until the quotas that are used up start again, by the IETF draft's `RateLimit: "name";r=0;t=55, …`. */
function quotaResetMs(headers: Headers): number | undefined {
  const quotas = (headers.get('ratelimit') ?? '').replace(/"(\\.|[^"\\])*"/g, '').split(',')
  const resets = quotas.flatMap(quota => (/; *r=0\b/.test(quota) && /; *t=(\d+)/.exec(quota)?.[1]) || [])
  // The server may have rounded its seconds down.
  return resets.length > 0 ? 1000 * (Math.min(Math.max(...resets.map(Number)), MAX_QUOTA_WAIT_S) + 1) : undefined
}

export class HttpClient {
  readonly maxDownloadBytes: number
  readonly #fetch: NonNullable<RemoteOptions['fetch']>
  readonly #attempts: number
  readonly #stallMs: number
  readonly #waiting = new Set<() => void>()
  #freeSlots: number

  constructor({ fetch: customFetch, http = {} }: RemoteOptions) {
    // A browser's `fetch` must not be called as another object's method.
    this.#fetch = (url, init) => (customFetch ?? fetch)(url, init)
    this.#attempts = http.attempts ?? 6
    this.#stallMs = http.stallMs ?? 10_000
    this.#freeSlots = http.concurrency ?? 16
    this.maxDownloadBytes = http.maxDownloadBytes ?? 256 << 20
  }

  async get<T>(target: Target, exchange: Exchange<T>, signal: AbortSignal | undefined): Promise<T> {
    // The slot is kept while backing off, so that a server which asks for a pause gets one.
    if (this.#freeSlots > 0) this.#freeSlots--
    else await this.#turn(signal)
    try {
      return await this.#persist(target, exchange, signal)
    } finally {
      const [next] = this.#waiting
      if (next) next()
      else this.#freeSlots++
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const resume = (): void => {
        this.#waiting.delete(resume)
        unlisten()
        resolve()
      }
      this.#waiting.add(resume)
      const unlisten = onAbort(signal, () => {
        this.#waiting.delete(resume)
        reject(signal?.reason)
      })
    })
  }

  async #persist<T>(
    target: Target | ShortcutTarget,
    exchange: Exchange<T>,
    signal: AbortSignal | undefined,
  ): Promise<T> {
    for (let failures = 0, patienceMs = this.#stallMs; ; ) {
      signal?.throwIfAborted()
      const before = exchange.progress?.()
      const watchdog = new Watchdog(patienceMs, signal)
      let address: Address | undefined
      try {
        address = await watchdog.watch(target.address())
        return await this.#attempt(target, address, exchange, watchdog)
      } catch (error) {
        watchdog.stop()
        signal?.throwIfAborted()
        if (error instanceof StallError) patienceMs = Math.max(patienceMs, Math.min(2 * patienceMs, MAX_WAIT_MS))
        const hasAdvanced = exchange.progress?.() !== before
        const askedMs = (error instanceof RetryableError && error.waitMs) || 0
        // A redirect often leads to a signed URL, which expires, or to one of several mirrors.
        const wasShortcut =
          !hasAdvanced && !askedMs && address && 'dropShortcut' in target && target.dropShortcut(address.url)
        if (wasShortcut) continue
        if (error instanceof MarquetError) throw error.at({ file: target.name })
        if (hasAdvanced) failures = 0
        else if (++failures >= (exchange.attempts ?? this.#attempts)) {
          const secrets = address && !(error instanceof RetryableError) ? secretsOf(address.url, address.headers) : []
          const tries = failures > 1 ? `, after ${failures} attempts` : ''
          throw new SourceError(`${describeFailure(error, secrets)}${tries}`, { file: target.name })
        } else {
          const backoffMs = FIRST_BACKOFF_MS * 2 ** (failures - 1) * (0.5 + Math.random())
          await sleep(Math.max(Math.min(backoffMs, MAX_WAIT_MS), askedMs), signal)
        }
      } finally {
        watchdog.stop()
      }
    }
  }

  async #send({ url, headers, form }: Address, redirect: 'manual' | 'follow', watchdog: Watchdog): Promise<Reply> {
    // A browser's cache makes the requests for one URL wait for each other, and may hold an older version.
    const init = { headers: Object.fromEntries(headers), signal: watchdog.signal, cache: 'no-store', redirect } as const
    const post = form && { method: 'POST', body: form }
    return new Reply(await watchdog.watch(this.#fetch(url, { ...init, ...post })), watchdog)
  }

  async #attempt<T>(
    target: Target | ShortcutTarget,
    address: Address,
    exchange: Exchange<T>,
    watchdog: Watchdog,
  ): Promise<T> {
    if (exchange.range) address.headers.set('range', `bytes=${exchange.range()}`)
    const { reply, ...last } = await follow(address, (to, mode) => this.#send(to, mode, watchdog), target.declines)
    const { status } = reply
    if (status === 200 || status === 206 || exchange.expected?.includes(status)) {
      if ('arrived' in target) target.arrived(address.url, last)
      return exchange.receive(reply)
    }
    if (isPassing(status)) {
      const detail = await target.detail?.(reply)
      throw new RetryableError(
        `the server answered HTTP ${status}${detail ? ` (${detail})` : ''}`,
        retryAfterMs(reply.headers) ?? quotaResetMs(reply.headers),
      )
    }
    const reason = (await target.explain?.(reply)) ?? REFUSALS[status] ?? 'the server refused the request'
    throw new SourceError(`${reason} (HTTP ${status}${noteOnDroppedHeaders(address, last)})`)
  }
}

/** A shorter value is more likely an ordinary word of the message than a secret. */
const MIN_SECRET_LENGTH = 6

/** What a request carried that no message may show. */
export function secretsOf(url: string, headers: Headers): string[] {
  const { search, searchParams } = new URL(url)
  const values = [search.slice(1), ...searchParams.values(), ...search.split(/[&=]/), ...headers.values()]
  return values
    .flatMap(value => [value, value.slice(value.indexOf(' ') + 1)])
    .filter(text => text.length >= MIN_SECRET_LENGTH)
}

/** A runtime's or a user's `fetch` may put the URL or the headers in its message. */
export function describeFailure(error: unknown, secrets: readonly string[]): string {
  const { cause } = (error ?? {}) as Error
  const detail = cause instanceof Error ? cause.message || (cause as { code?: string }).code : undefined
  const text = `${messageOf(error)}${detail ? ` (${detail})` : ''}`.replace(/\/\/[^\s/]*@/g, '//').replace(/\?\S+/g, '')
  return secrets.reduce((left, secret) => left.replaceAll(secret, '…'), text)
}
