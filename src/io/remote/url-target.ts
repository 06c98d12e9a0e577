import { toBase64 } from '../../base/bytes.js'
import type { ShortcutTarget } from './client.js'
import type { RemoteOptions } from './options.js'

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
    dropShortcut(asked) {
      if (asked === url.href) return false
      shortcut = undefined
      takesShortcuts = false
      return true
    },
  }
}
