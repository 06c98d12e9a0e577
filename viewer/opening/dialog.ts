// A modal dialog that ends with an answer. It has no form, so the browser remembers nothing that is typed into it.

import { messageFor } from '../ui/advice.js'
import { button, type Child, el, fill } from '../ui/dom.js'

export interface Dialog<Answer> {
  readonly title: string
  /** Its first control gets the focus, unless one has `autofocus`. */
  content(answer: (value: Answer) => void, report: (error: unknown) => void): Child[]
  /** The main button. If `read` throws, the dialog says why and stays. */
  readonly submit?: { readonly label: string; read(): Answer }
}

export const field = (name: string, control: HTMLElement): HTMLElement => {
  control.setAttribute('aria-label', name)
  return el('label', 'field', el('span', {}, name), control)
}

export function checkbox(name: string, isChecked: boolean): [label: HTMLElement, input: HTMLInputElement] {
  const input = el('input', { type: 'checkbox', checked: isChecked ? '' : undefined })
  return [el('label', 'check', input, name), input]
}

/** Undefined if it is cancelled, or the signal aborts. */
export function ask<Answer>(
  { title, content, submit }: Dialog<Answer>,
  signal: AbortSignal,
): Promise<Answer | undefined> {
  return new Promise(resolve => {
    const dialog = el('dialog', { class: 'asking', 'aria-label': title })
    const fault = el('p', { class: 'fault', role: 'alert' })
    const report = (error: unknown): void =>
      fill(
        fault,
        messageFor(error).replace(/^\w/, first => first.toUpperCase()),
      )
    const cancel = (): void => end(undefined)
    function end(answer: Answer | undefined): void {
      signal.removeEventListener('abort', cancel)
      dialog.close()
      dialog.remove()
      resolve(answer)
    }
    function accept(): void {
      try {
        if (submit) end(submit.read())
      } catch (error) {
        report(error)
      }
    }
    signal.addEventListener('abort', cancel)
    dialog.addEventListener('close', cancel)
    dialog.addEventListener('keydown', event => {
      // The page's own keys rest while it is open.
      event.stopPropagation()
      if (event.key !== 'Enter' || !(event.target instanceof HTMLInputElement)) return
      event.preventDefault()
      accept()
    })
    const buttons = [button('Cancel', cancel), submit && button(submit.label, accept, { class: 'primary' })]
    fill(dialog, el('h2', {}, title), el('div', 'asked', ...content(end, report)), fault, el('footer', {}, ...buttons))
    document.body.append(dialog)
    dialog.showModal()
  })
}
