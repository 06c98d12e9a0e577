// Lays reports out for people. Every text in them is escaped here, before any colour is added.

import { displayWidth, escapeControls, truncate } from '../terminal-text.js'

// Shortens a cell so that what is left says the most, and nothing false.

export type CutKind = 'text' | 'path' | 'list'

export const LIST_SEPARATOR = ' · '

/** The groups that the format puts inside each list and map. */
const WRAPPERS = /\.(?:list\.(?:element|item)|key_value|element)(?:\.|$)/g
/** The end of a cell that is never cut, since the rest would mislead without it: an exponent, or a percentage. */
const VITAL_END = /(?<=^-?\d(?:\.\d+)?)e[+-]\d+$| \(<?[\d.]+%\)$/

function cutText(text: string, width: number): string {
  const end = VITAL_END.exec(text)?.[0] ?? ''
  if (end.length >= width) return truncate(text, width)
  return truncate(text.slice(0, text.length - end.length), width - end.length) + end
}

/** A path is cut in the middle, since both its start and its end tell it from others. */
function cutPath(path: string, width: number): string {
  const short = path.replace(WRAPPERS, '…')
  if (displayWidth(short) <= width) return short
  const start = truncate(short, Math.ceil(width / 2)).replace(/…+$/, '…')
  const end = [...short].slice(-2 * width)
  while (displayWidth(start + end.join('')) > width || end[0] === '…') end.shift()
  return start + end.join('')
}

function cutList(list: string, width: number): string {
  const items = list.split(LIST_SEPARATOR)
  while (items.length > 1 && displayWidth(items.join(LIST_SEPARATOR)) > width) items.pop()
  return cutText(items.join(LIST_SEPARATOR), width)
}

const CUTS = { text: cutText, path: cutPath, list: cutList }

export const cut = (text: string, width: number, kind: CutKind = 'text'): string =>
  displayWidth(text) <= width ? text : CUTS[kind](text, width)

const GAP = '  '
/** Text is not cut shorter than this. */
const LEAST_TEXT_WIDTH = 11
/** Text is cut to this before a column is left out. */
const FAIR_TEXT_WIDTH = 20
const LEAST_PATH_WIDTH = 18
const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 }

export type Style = keyof typeof STYLES

/** Undefined where the output is no terminal: then nothing is cut or left out. */
export const terminalWidth = (): number | undefined => (process.stdout.isTTY && process.stdout.columns) || undefined

export function styled(text: string, style: Style | undefined): string {
  const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  return style && hasColour && text !== '' ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text
}

export interface ReportColumn<Row> {
  readonly title: string
  readonly cell: (row: Row) => string
  /** A figure is aligned right. Neither it nor a cell of no kind is ever cut. */
  readonly kind?: 'figure' | CutKind
  /** In a narrow terminal, the columns with the highest of these are left out first. */
  readonly expendable?: number
  /** Whether it is left out with the next, as a minimum is with its maximum. */
  readonly withNext?: boolean
  /** The column is never narrower than this. It is for text whose meaning a cut would change. */
  readonly leastWidth?: number
  readonly style?: Style
}

interface Measured<Row> {
  readonly column: ReportColumn<Row>
  readonly cells: readonly string[]
  readonly width: number
}

const mayBeCut = ({ kind }: Pick<ReportColumn<never>, 'kind'>): boolean => kind !== undefined && kind !== 'figure'

const leastWidthOf = <Row>({ kind, leastWidth = 0 }: ReportColumn<Row>): number =>
  kind === 'path' ? LEAST_PATH_WIDTH : leastWidth

function fit<Row>(all: readonly Measured<Row>[], available: number): Measured<Row>[] {
  const capped = (columns: readonly Measured<Row>[], cap: number): Measured<Row>[] =>
    columns.map(one =>
      mayBeCut(one.column) ? { ...one, width: Math.min(one.width, Math.max(cap, leastWidthOf(one.column))) } : one,
    )
  const fits = (columns: readonly Measured<Row>[]): boolean =>
    columns.reduce((sum, { width }) => sum + width + GAP.length, -GAP.length) <= available
  let kept = all
  const leftOut: Measured<Row>[][] = []
  const leaveOut = (next: Measured<Row>): void => {
    const going = kept.filter((one, i) => one === next || (one.column.withNext && kept[i + 1] === next))
    kept = kept.filter(one => !going.includes(one))
    leftOut.unshift(going)
  }
  const expendable = all
    .filter(({ column }) => column.expendable)
    .reverse()
    .sort((a, b) => Number(b.column.expendable) - Number(a.column.expendable))
  for (const next of expendable) if (!fits(capped(kept, FAIR_TEXT_WIDTH))) leaveOut(next)
  // Lines that wrap would make the rest unreadable too.
  while (kept.length > 1 && !fits(capped(kept, LEAST_TEXT_WIDTH))) leaveOut(kept[kept.length - 1])
  // A wide column may have made room for narrow ones that went before it.
  for (const gone of leftOut) {
    const more = all.filter(one => kept.includes(one) || gone.includes(one))
    if (fits(capped(more, FAIR_TEXT_WIDTH))) kept = more
  }
  let cap = available
  while (cap > LEAST_TEXT_WIDTH && !fits(capped(kept, cap))) cap--
  return capped(kept, cap)
}

/** Collects the titles of the columns that did not fit, so that a report of many tables says so once. */
export class Tables {
  readonly #leftOut = new Set<string>()

  of<Row>(columns: readonly ReportColumn<Row>[], rows: readonly Row[]): string {
    const measured = columns.map(column => {
      const cells = [column.title, ...rows.map(row => escapeControls(column.cell(row)))]
      return { column, cells, width: cells.reduce((most, cell) => Math.max(most, displayWidth(cell)), 0) }
    })
    const available = terminalWidth()
    const shown = available ? fit(measured, available) : measured
    for (const column of columns)
      if (column.title && !shown.some(one => one.column === column)) this.#leftOut.add(column.title)
    const line = (index: number): string =>
      shown
        .map(({ column: { kind, style }, cells, width }) => {
          const text = kind === 'figure' ? cells[index] : cut(cells[index], width, kind)
          const padding = ' '.repeat(width - displayWidth(text))
          const painted = styled(text, index === 0 ? 'bold' : style)
          return kind === 'figure' ? padding + painted : painted + padding
        })
        .join(GAP)
        .trimEnd()
    const rule = styled(shown.map(({ width }) => '─'.repeat(width)).join(GAP), 'dim')
    return `${[line(0), rule, ...rows.map((_, i) => line(i + 1))].join('\n')}\n`
  }

  get note(): string {
    return this.#leftOut.size === 0
      ? ''
      : `\n${paragraph(`Too narrow for: ${[...this.#leftOut].join(', ')}. A pipe shows all.`, 'dim')}`
  }
}

/** Wrapped at spaces. `hanging` indents the lines after the first. */
export function paragraph(text: string, style?: Style, hanging = ''): string {
  const width = terminalWidth() ?? Number.POSITIVE_INFINITY
  const [first, ...words] = escapeControls(text).split(' ')
  const lines = [first]
  for (const word of words) {
    const longer = `${lines[lines.length - 1]} ${word}`
    if (displayWidth(longer) <= width) lines[lines.length - 1] = longer
    else lines.push(hanging + word)
  }
  return lines.map(line => `${styled(line, style)}\n`).join('')
}

export const heading = (text: string): string => paragraph(text, 'cyan')

/** Labels and what they stand for, a line each. */
export function propertyList(pairs: readonly (readonly [label: string, text: string, kind?: CutKind])[]): string {
  const available = terminalWidth() ?? Number.POSITIVE_INFINITY
  const labels = pairs.map(([label]) => truncate(escapeControls(label), Math.max(available / 2, LEAST_TEXT_WIDTH)))
  const width = labels.reduce((most, label) => Math.max(most, displayWidth(label)), 0)
  const room = Math.max(available - width - GAP.length, LEAST_TEXT_WIDTH)
  return pairs
    .map(
      ([, text, kind], i) =>
        `${styled(labels[i], 'bold')}${' '.repeat(width - displayWidth(labels[i]))}${GAP}${cut(escapeControls(text), room, kind)}\n`,
    )
    .join('')
}
