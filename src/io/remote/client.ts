// Makes GET requests: a bounded number at once, and again after a setback.

import { orAborted, sleep } from '../../base/abort.js'
import { MarquetError, messageOf, SourceError } from '../../base/errors.js'
import type { RemoteOptions } from './options.js'
import { Reply, Setback, Stall, Watchdog } from './reply.js'

const FIRST_BACKOFF_MS = 100
const MAX_WAIT_MS = 60_000

/** Something to fetch. */
export interface Target {
  /** What messages call it. It holds no secret. */
  readonly name: string
  /** Called for each attempt, so that a signature is fresh. */
  address(): Promise<{ url: string; headers: Headers }>
  /** Hears where a request that succeeded was redirected to. */
  redirected?(url: string): void
  /** Says why the server refused, where it knows better than the status does. Throws a `Setback` to try again. */
  explain?(reply: Reply, url: string): Promise<string | undefined>
}

export interface Exchange<T> {
  /** The `Range` to ask for next, without its unit. */
  range?(): string
  /** Statuses besides 200 and 206 that `receive` takes. */
  readonly expected?: readonly number[]
  /** Throws a `Setback` to try again. */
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
  return Number.isNaN(ms) ? undefined : ms
}

/** A runtime's or a user's `fetch` may put the URL in its message, with a signature in its query. */
function describeFailure(error: unknown): string {
  const { cause } = (error ?? {}) as Error
  const detail = cause instanceof Error ? cause.message || (cause as { code?: string }).code : undefined
  return `${messageOf(error)}${detail ? ` (${detail})` : ''}`.replace(/\/\/[^\s/]*@/g, '//').replace(/\?\S+/g, '')
}

export class HttpClient {
  readonly maxDownloadBytes: number
  readonly #fetch: NonNullable<RemoteOptions['fetch']>
  readonly #attempts: number
  readonly #stallMs: number
  readonly #waiting: (() => void)[] = []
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
    else await new Promise<void>(resume => this.#waiting.push(resume))
    try {
      return await this.#persist(target, exchange, signal)
    } finally {
      const next = this.#waiting.shift()
      if (next) next()
      else this.#freeSlots++
    }
  }

  async #persist<T>(target: Target, exchange: Exchange<T>, signal: AbortSignal | undefined): Promise<T> {
    for (let failures = 0, patienceMs = this.#stallMs; ; ) {
      signal?.throwIfAborted()
      const before = exchange.progress?.()
      try {
        return await this.#attempt(target, exchange, new Watchdog(patienceMs, signal))
      } catch (error) {
        signal?.throwIfAborted()
        if (error instanceof MarquetError) throw error.at({ file: target.name })
        if (error instanceof Stall) patienceMs = Math.max(patienceMs, Math.min(2 * patienceMs, MAX_WAIT_MS))
        if (exchange.progress?.() !== before) failures = 0
        else if (++failures >= (exchange.attempts ?? this.#attempts)) {
          const tries = failures > 1 ? `, after ${failures} attempts` : ''
          throw new SourceError(`${describeFailure(error)}${tries}`, { file: target.name })
        } else {
          const backoffMs = FIRST_BACKOFF_MS * 2 ** (failures - 1) * (0.5 + Math.random())
          const askedMs = (error instanceof Setback && error.waitMs) || 0
          await sleep(Math.min(Math.max(backoffMs, askedMs), MAX_WAIT_MS), signal)
        }
      }
    }
  }

  async #attempt<T>(target: Target, exchange: Exchange<T>, watchdog: Watchdog): Promise<T> {
    const { signal } = watchdog
    try {
      const { url, headers } = await orAborted(target.address(), signal)
      if (exchange.range) headers.set('range', `bytes=${exchange.range()}`)
      // A browser's cache makes the requests for one URL wait for each other, and may hold an older version.
      const init = { headers: Object.fromEntries(headers), signal, cache: 'no-store' } as const
      const reply = new Reply(await watchdog.watch(this.#fetch(url, init)), watchdog)
      const { status } = reply
      if (status === 200 || status === 206 || exchange.expected?.includes(status)) {
        if (reply.redirectedTo) target.redirected?.(reply.redirectedTo)
        return await exchange.receive(reply)
      }
      if (isPassing(status)) throw new Setback(`the server answered HTTP ${status}`, retryAfterMs(reply.headers))
      const reason = (await target.explain?.(reply, url)) ?? REFUSALS[status] ?? 'the server refused the request'
      throw new SourceError(`${reason} (HTTP ${status})`)
    } finally {
      watchdog.stop()
    }
  }
}
