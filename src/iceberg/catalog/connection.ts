import { orAborted } from '../../base/abort.js'
import type { Limits } from '../../base/limits.js'
import { HttpClient } from '../../io/remote/client.js'
import type { JsonNode } from '../json/node.js'
import { requestJson } from './exchange.js'
import type { CatalogOptions } from './options.js'
import { type TokenSource, tokenSource } from './tokens.js'

/** 419 is the specification's status for a token that has expired. */
const UNAUTHORIZED = [401, 419]

export interface Call<T> {
  readonly url: URL
  readonly headers?: Readonly<Record<string, string>>
  /** What the reply should be, to complete "it is not …". */
  readonly kind: string
  readonly limits?: Limits
  read(root: JsonNode): T
}

/** `path` is already escaped. Parameters that are undefined are left out. */
export function urlBelow(base: URL, path: string, query: Readonly<Record<string, string | undefined>> = {}): URL {
  const url = new URL(base)
  url.pathname = `${base.pathname.replace(/\/+$/, '')}/${path}`
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value)
  return url
}

/** Makes authorised requests to one catalog. Nothing else has its token. */
export class Connection {
  readonly #client: HttpClient
  readonly #headers: Headers
  readonly #tokens: TokenSource

  constructor(base: URL, options: CatalogOptions) {
    this.#client = new HttpClient(options)
    this.#headers = new Headers(options.headers)
    this.#tokens = tokenSource(options, urlBelow(base, 'v1/oauth/tokens'))
  }

  /** After a refused token it tries once more, if there is another. */
  async get<T>(call: Call<T>, signal: AbortSignal | undefined): Promise<T> {
    signal?.throwIfAborted()
    let isUnauthorized = false
    function refused(status: number): string | undefined {
      isUnauthorized = UNAUTHORIZED.includes(status)
      return status === 404 ? 'the server has nothing at this path; check the URL and the prefix' : undefined
    }
    const send = (token: string | undefined): Promise<T> => {
      const headers = new Headers(call.headers)
      for (const [name, value] of this.#headers) headers.set(name, value)
      if (token) headers.set('authorization', `Bearer ${token}`)
      return requestJson(this.#client, { ...call, headers, secrets: token ? [token] : [], refused }, signal)
    }

    const token = await orAborted(this.#tokens(), signal)
    try {
      return await send(token)
    } catch (error) {
      const another = isUnauthorized ? await orAborted(this.#tokens(token), signal) : token
      if (another === token) throw error
      return send(another)
    }
  }
}
