// Light or dark: as the system has it, until the user says otherwise.

import { button } from './dom.js'

const KEY = 'marquet-theme'
const YEAR_SECONDS = 365 * 24 * 60 * 60

const prefersDark = matchMedia('(prefers-color-scheme: dark)')
const changes = new EventTarget()
const announce = (): boolean => changes.dispatchEvent(new Event('change'))
prefersDark.addEventListener('change', announce)

export function onThemeChange(listener: () => void, signal: AbortSignal): void {
  changes.addEventListener('change', listener, { signal })
}

/** `marquet view` has another port at each start, and only a cookie is shared among ports. A page on disk has no cookies. */
const usesCookie = document.documentElement.hasAttribute('data-served')

function recall(): string {
  try {
    const theme = usesCookie ? new RegExp(`${KEY}=(\\w+)`).exec(document.cookie)?.[1] : localStorage.getItem(KEY)
    return theme === 'light' || theme === 'dark' ? theme : ''
  } catch {
    // The browser forbids storage.
    return ''
  }
}

function remember(theme: string): void {
  try {
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is not in every browser that is supported.
    if (usesCookie) document.cookie = `${KEY}=${theme}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`
    else localStorage.setItem(KEY, theme)
  } catch {
    // Without storage, the choice lasts as long as the page.
  }
}

export function themeButton(): HTMLElement {
  const { style } = document.documentElement
  style.colorScheme = recall()
  function toggle(): void {
    const isDark = style.colorScheme ? style.colorScheme === 'dark' : prefersDark.matches
    style.colorScheme = isDark ? 'light' : 'dark'
    remember(style.colorScheme)
    announce()
  }
  const label = 'Switch between light and dark'
  return button('◐', toggle, { 'aria-label': label, title: label })
}
