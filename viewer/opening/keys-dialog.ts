// Asks for the keys of encrypted files.

import { type DecryptionError, InvalidArgumentError, MissingKeyError } from '../../src/base/errors.js'
import { parseKeyFile } from '../../src/cli/key-file.js'
import { keyOptionsOf } from '../data/open-files.js'
import type { Keys } from '../data/source.js'
import { messageFor } from '../ui/advice.js'
import { button, el, textInput } from '../ui/dom.js'
import { ask, checkbox, field } from './dialog.js'

const MAX_KEY_FILE_BYTES = 16 << 20

/** A browser would offer to store what is typed into a password field. */
function keyInput(hex = ''): HTMLInputElement {
  const input = textInput({ class: 'secret', placeholder: '32, 48 or 64 hexadecimal digits' })
  input.value = hex
  return input
}

const hexIn = ({ value }: HTMLInputElement): string => value.replace(/\s+/g, '').replace(/^0x/i, '')

function findingOf(error: DecryptionError): string {
  const { file, column } = error.place
  if (error instanceof MissingKeyError) return `${file} is encrypted, and needs its footer key.`
  if (!/wrong/.test(error.reason)) return messageFor(error)
  const which = column === undefined ? 'The footer key or the AAD prefix' : `The key of ${column}`
  return `${which} is wrong, or ${file} was changed.`
}

/** `locked` are columns to ask for, besides those that `keys` names. `error` is why the last try failed. */
export function askForKeys(
  keys: Keys | undefined,
  { locked = [], error }: { locked?: readonly string[]; error?: DecryptionError },
  signal: AbortSignal,
): Promise<Keys | undefined> {
  const footer = keyInput(keys?.footer)
  const given = new Map([...locked.map(path => [path, ''] as const), ...Object.entries(keys?.columns ?? {})])
  const columns = Array.from(given, ([path, hex]) => [path, keyInput(hex)] as const)
  const prefix = textInput({ placeholder: 'Only if the writer used one' })
  prefix.value = keys?.aadPrefix ?? ''
  const [plainLabel, plain] = checkbox('Also read what is not encrypted', keys?.allowPlaintext ?? false)
  plainLabel.hidden = !plain.checked && error !== undefined && !error.reason.includes('allowPlaintext')
  const wrong = columns.find(([path]) => path === error?.place.column)
  const wanted =
    wrong?.[1] ?? (error ? footer : [footer, ...columns.map(([, input]) => input)].find(({ value }) => !value))
  wanted?.setAttribute('autofocus', '')

  const typed = (): Keys => ({
    footer: hexIn(footer) || undefined,
    columns: Object.fromEntries(columns.map(([path, input]) => [path, hexIn(input)])),
    metadata: keys?.metadata,
    aadPrefix: prefix.value || undefined,
    allowPlaintext: plain.checked,
  })

  async function withKeyFile(file: File): Promise<Keys> {
    if (file.size > MAX_KEY_FILE_BYTES) throw new InvalidArgumentError('that is too large to be a key file')
    const [own, read] = [typed(), parseKeyFile(new Uint8Array(await file.arrayBuffer()), 'a key file')]
    return { ...own, ...read, columns: { ...own.columns, ...read.columns } }
  }

  function checked(keys: Keys): Keys {
    keyOptionsOf(keys)
    return keys
  }

  return ask<Keys>(
    {
      title: 'Keys',
      content(answer, report) {
        const chooser = el('input', { type: 'file', hidden: '' })
        chooser.addEventListener('change', () => {
          const [file] = chooser.files ?? []
          if (file) withKeyFile(file).then(checked).then(answer, report)
          chooser.value = ''
        })
        const isFault = keys !== undefined && error !== undefined
        return [
          error && el('p', isFault ? { class: 'fault', role: 'alert' } : {}, findingOf(error)),
          field('Footer key', footer),
          ...columns.map(([path, input]) => field(`Key of ${path}`, input)),
          field('AAD prefix', prefix),
          plainLabel,
          el(
            'div',
            'choices',
            button('Choose a key file…', () => chooser.click()),
            chooser,
          ),
          el(
            'p',
            'muted',
            'Keys stay in the memory of this page. They are not stored or sent, and a reload forgets them.',
          ),
        ]
      },
      submit: { label: 'Unlock', read: () => checked(typed()) },
    },
    signal,
  )
}
