import { toBase64 } from '../../base/bytes.js'
import type { ShortcutTarget } from './client.js'
import type { RemoteOptions } from './options.js'
import type { Address } from './redirects.js'

/** A server whose links work only once is not worth a failed request for each read. */
const MAX_USELESS_SHORTCUTS = 3

export function decodeSafely(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

/** A file at an `http:` or `https:` URL. */
export function urlTarget(given: URL, options: RemoteOptions): ShortcutTarget {
  const url = new URL(given)
  const headers = new Headers(options.headers)
  if (url.username || url.password) {
    const login = new TextEncoder().encode(`${decodeSafely(url.username)}:${decodeSafely(url.password)}`)
    if (!headers.has('authorization')) headers.set('authorization', `Basic ${toBase64(login)}`)
    url.username = url.password = ''
  }

  /** Where the URL redirects to, which saves each later request a round trip. */
  let shortcut: Address | undefined
  /** How many shortcuts have failed since a request last succeeded by one. */
  let failures = 0
  return {
    name: url.href.replace(/[?#].*/s, ''),
    address: async () => ({ url: shortcut?.url ?? url.href, headers: new Headers(shortcut?.headers ?? headers) }),
    arrived(asked, destination) {
      if (asked !== url.href) failures = 0
      if (destination.url === asked || failures >= MAX_USELESS_SHORTCUTS) return
      shortcut = { url: destination.url, headers: new Headers(destination.headers) }
      shortcut.headers.delete('range')
    },
    dropShortcut(asked) {
      // A late failure of an expired link says nothing of the one that has replaced it.
      if (asked === shortcut?.url) {
        shortcut = undefined
        failures++
      }
      return asked !== url.href
    },
  }
}
