import { expect, it } from 'vitest'
import { table } from '../../src/cli/table.js'
import { displayWidth, escapeControls } from '../../src/cli/terminal-text.js'

function linesOf(columns: string[][], terminalWidth?: number): string[] {
  const format = table(['a', 'b'], terminalWidth)
  return (format.rows(columns, columns[0].length) + format.end()).split('\n')
}

it('measures long text whose characters take several code points', () => {
  expect(displayWidth('e\u0301👩‍👩‍👧漢'.repeat(5000))).toBe(5 * 5000)
})

it('escapes all of a long text, and keeps its surrogate pairs', () => {
  expect(escapeControls('😀\x1b'.repeat(400_000)) === '😀\\u001b'.repeat(400_000)).toBe(true)
})

const LONG = '漢'.repeat(1_000_000)
const COLUMNS = [
  [LONG, 'short'],
  ['x', 'y'],
]

it('cuts a long document to the terminal', () => {
  expect(linesOf(COLUMNS, 24).slice(2, 4)).toEqual([`${'漢'.repeat(10)}…  x`, `${'short'.padEnd(21)}  y`])
})

it('prints 4,000 characters of a long document elsewhere, and pads no other row to that length', () => {
  const [, , first, second] = linesOf(COLUMNS)
  expect(first).toBe(`${'漢'.repeat(4000)}…  x`)
  expect(second).toBe(`${'short'.padEnd(1000)}  y`)
})
