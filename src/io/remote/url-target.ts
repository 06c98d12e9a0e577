import { toBase64 } from '../../base/bytes.js'
import type { ShortcutTarget } from './client.js'
import type { RemoteOptions } from './options.js'
import type { Address } from './redirects.js'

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
  let takesShortcuts = true
  return {
    name: url.href.replace(/[?#].*/s, ''),
    address: async () => ({ url: shortcut?.url ?? url.href, headers: new Headers(shortcut?.headers ?? headers) }),
    redirected(destination) {
      if (!takesShortcuts) return
      shortcut = { url: destination.url, headers: new Headers(destination.headers) }
      shortcut.headers.delete('range')
    },
    dropShortcut(asked) {
      if (asked === url.href) return false
      shortcut = undefined
      takesShortcuts = false
      return true
    },
  }
}
