// Light or dark: as the system has it, until the user says otherwise.

import { button } from './dom.js'

const prefersDark = matchMedia('(prefers-color-scheme: dark)')
const changes = new EventTarget()
const announce = (): boolean => changes.dispatchEvent(new Event('change'))
prefersDark.addEventListener('change', announce)

export function onThemeChange(listener: () => void, signal: AbortSignal): void {
  changes.addEventListener('change', listener, { signal })
}

export function themeButton(): HTMLElement {
  const { style } = document.documentElement
  function toggle(): void {
    const isDark = style.colorScheme ? style.colorScheme === 'dark' : prefersDark.matches
    style.colorScheme = isDark ? 'light' : 'dark'
    announce()
  }
  const label = 'Switch between light and dark'
  return button('◐', toggle, { 'aria-label': label, title: label })
}
