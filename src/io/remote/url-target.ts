import { toBase64 } from '../../base/bytes.js'
import type { Target } from './client.js'
import type { RemoteOptions } from './options.js'
import { Setback } from './reply.js'

function decodeSafely(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/** A file at an `http:` or `https:` URL. */
export function urlTarget(given: URL, options: RemoteOptions): Target {
  const url = new URL(given)
  const headers = new Headers(options.headers)
  if (url.username || url.password) {
    const login = new TextEncoder().encode(`${decodeSafely(url.username)}:${decodeSafely(url.password)}`)
    if (!headers.has('authorization')) headers.set('authorization', `Basic ${toBase64(login)}`)
    url.username = url.password = ''
  }

  /** Where the URL redirects to, which saves each later request a round trip. */
  let shortcut: string | undefined
  let takesShortcuts = true
  return {
    name: url.href.replace(/[?#].*/s, ''),
    address: async () => ({ url: shortcut ?? url.href, headers: new Headers(headers) }),
    redirected(destination) {
      // Going straight to another host would give it headers that `fetch` keeps from it.
      if (takesShortcuts && (new URL(destination).origin === url.origin || [...headers].length === 0))
        shortcut = destination
    },
    async explain(_reply, asked) {
      if (asked === url.href) return undefined
      // A redirect often leads to a signed URL, which expires.
      shortcut = undefined
      takesShortcuts = false
      throw new Setback('the URL that it redirects to was refused')
    },
  }
}
