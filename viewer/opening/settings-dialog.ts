// Asks how a file is to be read: by one of the choices that its text leaves, or with any of the settings.

import { InvalidArgumentError } from '../../src/base/errors.js'
import { parseTypeNames } from '../../src/import/values/column-type.js'
import { formatSettings } from '../address.js'
import type { Origin, Question, SourceSettings } from '../data/source.js'
import { button, el, textInput } from '../ui/dom.js'
import { ask, checkbox, field } from './dialog.js'
import { SETTING_NAMES, VALUE_NAMES } from './setting-labels.js'

interface Control {
  readonly element: HTMLElement
  read(): SourceSettings
}

const AUTOMATIC = 'Automatic'

/** A flag may have given a value that is not among the usual ones. */
function menu(name: keyof typeof VALUE_NAMES, settings: SourceSettings): Control {
  const value = settings[name] ?? ''
  const labels = { [value]: value, '': AUTOMATIC, ...VALUE_NAMES[name] }
  const values = [...new Set(['', ...Object.keys(VALUE_NAMES[name]), value])]
  const select = el('select', {}, ...values.map(each => el('option', { value: each }, labels[each as ''])))
  select.value = value
  return { element: field(SETTING_NAMES[name], select), read: () => ({ [name]: select.value || undefined }) }
}

/** `parse` is not called for an empty field. */
function entry<Name extends keyof SourceSettings>(
  name: Name,
  value: string | number | undefined,
  placeholder: string,
  parse: (text: string) => SourceSettings[Name],
): Control {
  const input = textInput({ value, placeholder })
  const read = (): SourceSettings => ({ [name]: input.value.trim() ? parse(input.value.trim()) : undefined })
  return { element: field(SETTING_NAMES[name], input), read }
}

/** `whenChecked` is the value that is not the default. */
function toggle(
  name: 'quotes' | 'backslashEscapes' | 'keepBlankRows',
  whenChecked: boolean,
  settings: SourceSettings,
): Control {
  const [element, input] = checkbox(SETTING_NAMES[name], settings[name] === whenChecked)
  return { element, read: () => ({ [name]: input.checked ? whenChecked : undefined }) }
}

function wholeNumber(text: string, least: number, advice: string): number {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text)
  throw new InvalidArgumentError(advice)
}

const quoted = (text: string): string => (/^\s|\s$|^$|[",:=]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text)

const textsIn = (list: string): string[] =>
  Array.from(
    list.matchAll(/"((?:[^"]|"")*)"|[^,\s][^,]*/g),
    ([bare, inner]) => inner?.replaceAll('""', '"') ?? bare.trim(),
  )

function controlsOf({ format, settings }: Origin): Control[] {
  const { headerLine, skipLast, nulls = [], types = {} } = settings
  const pairs = Object.entries(types).map(([key, type]) => `${quoted(key)}:${type}`)
  const ofText = [
    menu('from', settings),
    menu('encoding', settings),
    menu('dateOrder', settings),
    menu('decimalMark', settings),
    entry('nulls', nulls.map(quoted).join(', '), 'Such as NA, -', textsIn),
    entry('types', pairs.join(', '), 'Such as zip:string, price:decimal(9,2)', text =>
      Object.fromEntries(parseTypeNames(text)),
    ),
  ]
  if (format !== 'csv') return ofText
  return [
    ...ofText,
    menu('delimiter', settings),
    entry('headerLine', headerLine, `${AUTOMATIC}; a number, or none`, text =>
      text.toLowerCase() === 'none' ? 'none' : wholeNumber(text, 1, 'the header line must be a number from 1, or none'),
    ),
    entry('skipLast', skipLast, '0', text => wholeNumber(text, 0, 'the rows to leave out must be a whole number')),
    toggle('quotes', false, settings),
    toggle('backslashEscapes', true, settings),
    toggle('keepBlankRows', true, settings),
  ]
}

/** Empty settings would bring the command's flags back, so the clearing of the last one is spelled as an empty list. */
function settingsIn(controls: readonly Control[], before: SourceSettings): SourceSettings {
  const settings: SourceSettings = Object.assign({ ...before }, ...controls.map(({ read }) => read()))
  return formatSettings(before) && !formatSettings(settings) ? { nulls: [] } : settings
}

export function askForSettings(
  { origin, message, choices = [] }: Partial<Pick<Question, 'origin' | 'message' | 'choices'>>,
  signal: AbortSignal,
): Promise<SourceSettings | undefined> {
  const controls = origin ? controlsOf(origin) : []
  const elements = controls.map(({ element }) => element)
  return ask<SourceSettings>(
    {
      title: message ? 'How should this be read?' : 'How this is read',
      content: answer => [
        // The focus is on the question, so that a stray Enter does not answer it.
        message !== undefined && el('p', { tabindex: -1, autofocus: '' }, message),
        choices.length > 0 &&
          el('div', 'choices', ...choices.map(({ label, settings }) => button(label, () => answer(settings)))),
        ...(choices.length > 0 && origin
          ? [el('details', {}, el('summary', {}, 'All settings'), el('div', 'asked', ...elements))]
          : elements),
      ],
      submit: origin && { label: 'Read', read: () => settingsIn(controls, origin.settings) },
    },
    signal,
  )
}
