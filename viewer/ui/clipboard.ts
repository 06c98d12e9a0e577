// Puts text on the clipboard, also text that has yet to be read.

import { announce } from './notice.js'

/** A text in each of its forms, by media type. */
export type Flavours = Readonly<Record<string, string>>

/** A browser takes a copy command for only a few seconds after a key or a click. */
const COMMAND_MS = 3000

const copyListeners = new WeakMap<Element, (event: ClipboardEvent) => void>()
let commanded: Flavours | undefined

export function setFlavours(event: ClipboardEvent, flavours: Flavours): void {
  for (const [type, text] of Object.entries(flavours)) event.clipboardData?.setData(type, text)
  event.preventDefault()
}

// The event goes to the page's selected text or its body, and not to the element that has the focus.
document.addEventListener('copy', event => {
  if (!commanded) copyListeners.get(document.activeElement ?? document.body)?.(event)
  else setFlavours(event, commanded)
})

/** Hears of the browser's own Copy, as from its Edit menu, while the element has the focus. */
export const onCopy = (element: Element, listener: (event: ClipboardEvent) => void): void =>
  void copyListeners.set(element, listener)

function writeByCommand(flavours: Flavours): boolean {
  commanded = flavours
  const isDone = document.execCommand('copy')
  commanded = undefined
  return isDone
}

/**
 * To be called for a key or a click. The copy command comes first: it works on plain HTTP, and it does not stop the page
 * to parse the HTML. The clipboard's own interface can wait for a slow read.
 */
export async function writeClipboard(types: readonly string[], coming: Promise<Flavours>): Promise<void> {
  const early = await Promise.race([coming, new Promise<void>(resolve => setTimeout(resolve, COMMAND_MS))])
  if (early && writeByCommand(early)) return
  if (!navigator.clipboard) {
    if (!writeByCommand(await coming)) throw new DOMException('The browser refused the clipboard.', 'NotAllowedError')
    return
  }
  const blobs = types.map(type => [type, coming.then(flavours => new Blob([flavours[type]], { type }))] as const)
  await Promise.all([
    ...blobs.map(([, blob]) => blob),
    navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]),
  ])
}

/** Copies a plain text, and says how that went. `what` names it: "the command". */
export function copyText(text: string, what: string): void {
  writeClipboard(['text/plain'], Promise.resolve({ 'text/plain': text })).then(
    () => announce(`Copied ${what}`),
    () => announce(`Could not copy ${what}: the browser refused the clipboard`),
  )
}
