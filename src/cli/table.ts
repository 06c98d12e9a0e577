import { plainText } from '../text/csv.js'
import type { Format } from './formats.js'
import { displayWidth, escapeControls, truncate } from './terminal-text.js'

/** Columns are sized by this many rows, so that a table can stream. A wider value after them pushes its row out. */
const SAMPLE_ROWS = 1000
const GAP = '  '
/** Text is never cut shorter than this, even if the table is then wider than the terminal. */
const MIN_CUT_WIDTH = 12

interface Cell {
  readonly text: string
  /** A cut number, date or time would read as another. */
  readonly isWhole: boolean
  readonly isNumber: boolean
}

const NULL: Cell = { text: 'NULL', isWhole: true, isNumber: true }

/** No column is wider, or else one long value would pad every row to its length. */
const MAX_WIDTH = 1000
/** More than `MAX_WIDTH` columns of any real text take. */
const MAX_MEASURED_LENGTH = 4 * MAX_WIDTH

const widthOf = (text: string): number => (text.length > MAX_MEASURED_LENGTH ? MAX_WIDTH : displayWidth(text))

function cellOf(value: unknown): Cell {
  if (value === null) return NULL
  const whole = plainText(value)
  const isLong = whole.length > MAX_MEASURED_LENGTH
  const text = escapeControls(isLong ? `${whole.slice(0, MAX_MEASURED_LENGTH)}…` : whole)
  const isNumber = typeof value === 'number' || /^-?\d{1,80}(\.\d{1,80})?$/.test(text)
  return { text, isNumber, isWhole: isNumber || /^[+-]?[\d:.TZ-]{10,40}$/.test(text) }
}

interface ColumnLayout {
  width: number
  /** The width below which it may not be cut. */
  readonly floor: number
  readonly alignRight: boolean
}

function measure(header: Cell, cells: readonly Cell[]): ColumnLayout {
  const widest = (some: readonly Cell[]): number =>
    some.reduce((most, cell) => Math.max(most, Math.min(widthOf(cell.text), MAX_WIDTH)), 1)
  const width = widest([header, ...cells])
  const floor = Math.min(width, Math.max(MIN_CUT_WIDTH, widest([header, ...cells.filter(cell => cell.isWhole)])))
  return { width, floor, alignRight: cells.some(cell => cell !== NULL) && cells.every(cell => cell.isNumber) }
}

/** Cuts the widest columns down to a common width, the largest at which the table fits. */
function fit(columns: readonly ColumnLayout[], available: number): void {
  const widthAt = ({ width, floor }: ColumnLayout, cap: number): number => Math.max(floor, Math.min(width, cap))
  let cap = available
  while (
    cap > MIN_CUT_WIDTH &&
    columns.reduce((sum, column) => sum + widthAt(column, cap) + GAP.length, -GAP.length) > available
  )
    cap--
  for (const column of columns) column.width = widthAt(column, cap)
}

/** An aligned table. Given a terminal's width, it cuts long text to fit; without one it cuts only what no one would read. */
export function table(names: readonly string[], terminalWidth: number | undefined): Format {
  const headers = names.map((name): Cell => ({ text: escapeControls(name), isWhole: true, isNumber: false }))
  let layout: ColumnLayout[] | undefined
  let held: Cell[][] = []

  function line(cells: readonly Cell[], columns: readonly ColumnLayout[]): string {
    const padded = cells.map(({ text, isWhole }, i) => {
      const { width, alignRight } = columns[i]
      const shown = terminalWidth === undefined || isWhole ? text : truncate(text, Math.max(width, MIN_CUT_WIDTH))
      const padding = ' '.repeat(Math.max(0, width - widthOf(shown)))
      return alignRight ? padding + shown : i === cells.length - 1 ? shown : shown + padding
    })
    return `${padded.join(GAP)}\n`
  }

  function flush(): string {
    let text = ''
    if (!layout) {
      layout = headers.map((header, i) =>
        measure(
          header,
          held.map(cells => cells[i]),
        ),
      )
      if (terminalWidth !== undefined) fit(layout, terminalWidth)
      text = `${line(headers, layout)}${layout.map(({ width }) => '─'.repeat(width)).join(GAP)}\n`
    }
    for (const cells of held) text += line(cells, layout)
    held = []
    return text
  }

  return {
    rows(columns, count) {
      for (let row = 0; row < count; row++) held.push(columns.map(column => cellOf(column[row])))
      return layout || held.length >= SAMPLE_ROWS ? flush() : ''
    },
    end: flush,
  }
}
