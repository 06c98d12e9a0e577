// Follows redirects here, since `fetch` would pass every header but `Authorization` and `Cookie` on to any host.

import { SourceError } from '../../base/errors.js'
import type { Reply } from './reply.js'

const REDIRECTS = [301, 302, 303, 307, 308]
/** As many as `fetch` follows. */
const MAX_REDIRECTS = 20

/** The headers that may go to any host. Any other may be a credential. */
const PUBLIC = /^(range|accept(-encoding|-language)?|user-agent)$/
/** A browser drops the first when it leaves the origin, and the others, which are our own, hold no secret. */
const SAFE_IN_BROWSERS = /^(authorization|x-amz-date|x-amz-content-sha256|x-iceberg-access-delegation)$/

export interface Address {
  readonly url: string
  readonly headers: Headers
  /** Makes the request a POST. */
  readonly form?: URLSearchParams
}

/** The reply at the end of the redirects, with the address that it came from. */
export interface Arrival extends Address {
  readonly reply: Reply
}

type Send = (address: Address, redirect: 'manual' | 'follow') => Promise<Reply>

/** The same origin, or the same host with `https:` in place of `http:`. */
function isSameServer(from: URL, to: URL): boolean {
  return (
    from.origin === to.origin || (to.protocol === 'https:' && from.hostname === to.hostname && !from.port && !to.port)
  )
}

/** Headers that have been dropped stay so, or another host could choose what they are sent with. */
function redirected({ url, headers }: Address, location: string): Address {
  // A header arrives as one character for each byte.
  const escaped = location.replace(/[\x80-\xff]/g, byte => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`)
  if (!URL.canParse(escaped, url)) throw new SourceError('the server redirects to something that is not a URL')
  const [from, to] = [new URL(url), new URL(escaped, url)]
  if (to.protocol !== 'https:' && (to.protocol !== 'http:' || from.protocol !== 'http:'))
    throw new SourceError(`the server redirects from ${from.protocol} to ${to.protocol}, which is not followed`)
  if (to.username || to.password) throw new SourceError('the server redirects to a URL with a login in it')
  const kept = isSameServer(from, to) ? headers : new Headers([...headers].filter(([name]) => PUBLIC.test(name)))
  return { url: to.href, headers: kept }
}

/** A browser does not say where a redirect leads, so it has to follow by itself, with whatever headers there are. */
function followBlindly(address: Address, send: Send): Promise<Reply> {
  const risky = [...address.headers.keys()].find(name => !PUBLIC.test(name) && !SAFE_IN_BROWSERS.test(name))
  if (risky === undefined && !address.form) return send(address, 'follow')
  const secret = address.form ? 'the client secret' : `the header ${risky}`
  throw new SourceError(`the server redirects, and a browser would pass ${secret} on to any host; use the final URL`)
}

/** A form is never taken further, and nor is a request whose reply `isFinal`. */
export async function follow(first: Address, send: Send, isFinal?: (reply: Reply) => boolean): Promise<Arrival> {
  for (let address = first, count = 0; count <= MAX_REDIRECTS; count++) {
    let reply = await send(address, 'manual')
    if (reply.isHiddenRedirect) reply = await followBlindly(address, send)
    if (reply.redirectedTo) return { ...redirected(address, reply.redirectedTo), reply }
    const location = REDIRECTS.includes(reply.status) ? reply.headers.get('location') : null
    if (location === null || address.form || isFinal?.(reply)) return { ...address, reply }
    address = redirected(address, location)
  }
  throw new SourceError(`the server redirects more than ${MAX_REDIRECTS} times`)
}

/** What to add to a refusal, if a redirect has cost the request some of its headers. */
export function noteOnDroppedHeaders(first: Address, last: Address): string {
  const isShort = [...first.headers.keys()].some(name => !last.headers.has(name))
  return isShort ? ` at ${new URL(last.url).origin}, where a redirect led and no credentials are sent` : ''
}
