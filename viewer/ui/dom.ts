// Builds elements. A string becomes a text node, so nothing from a file is ever taken for markup.

export type Child = Node | string | false | undefined

type Attributes = Readonly<Record<string, string | number | boolean | undefined>>

const present = (children: readonly Child[]): (Node | string)[] =>
  children.filter(child => child !== false && child !== undefined)

/** `looks` is a list of classes, or attributes. An attribute that is undefined is left out. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  looks: string | Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag)
  for (const [name, value] of Object.entries(typeof looks === 'string' ? { class: looks } : looks))
    if (value !== undefined) element.setAttribute(name, String(value))
  element.append(...present(children))
  return element
}

/** Replaces an element's children. If the focus goes with them, the nearest element that has a `tabindex` takes it. */
export function fill(element: Element, ...children: Child[]): void {
  const focused = document.activeElement
  const hadFocus = focused instanceof HTMLElement && element.contains(focused)
  element.replaceChildren(...present(children))
  if (!hadFocus) return
  // An element that is hidden now, as an empty overlay is, refuses the focus.
  let heir: HTMLElement | null | undefined = focused.isConnected ? focused : element.closest<HTMLElement>('[tabindex]')
  while (heir && document.activeElement === document.body) {
    heir.focus({ preventScroll: true })
    heir = heir.parentElement?.closest<HTMLElement>('[tabindex]')
  }
}

export function button(text: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const element = el('button', { type: 'button', ...attributes }, text)
  element.addEventListener('click', onClick)
  return element
}

export const textInput = (attributes: Attributes): HTMLInputElement =>
  el('input', { type: 'text', spellcheck: false, autocomplete: 'off', autocapitalize: 'off', ...attributes })

/** Names and what they stand for. A pair without a value is left out. */
export function propertyList(pairs: readonly (readonly [name: Child, value: Child])[]): HTMLElement {
  const list = el('dl', 'properties')
  for (const [name, value] of pairs)
    if (value !== undefined && value !== false) list.append(el('div', {}, el('dt', {}, name), el('dd', {}, value)))
  return list
}

/** The policy forbids style attributes, but not properties. */
export function styled<Styled extends HTMLElement>(element: Styled, style: Partial<CSSStyleDeclaration>): Styled {
  Object.assign(element.style, style)
  return element
}

/** Returns a function that has `work` run before the next paint, once however often it is called. */
export function perFrame(work: () => void): () => void {
  let isDue = false
  return () => {
    if (isDue) return
    isDue = true
    requestAnimationFrame(() => {
      isDue = false
      work()
    })
  }
}
