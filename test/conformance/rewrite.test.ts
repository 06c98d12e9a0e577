// Every readable file of the `read` suite, rewritten with `convert`, gives the values that other readers found in it.

import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { outputOf, run } from '../cli/marquet.js'
import { tempFolder } from '../support/temp-folder.js'

interface Case {
  name: string
  args: string[]
  rows?: string
}

const SUITE = resolve('../shared/conformance/read')
const cases: Case[] = JSON.parse(readFileSync(join(SUITE, 'cases.json'), 'utf8'))
// The one case that is no `cat` is a file whose rows take 2 GB.
const readable = cases.filter(({ args, rows }) => rows && args[0] === 'cat')
const folder = tempFolder()

/** Numbers keep their spelling, since `JSON.parse` rounds those past 2^53. */
function parseRows(text: string): unknown[] {
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, token =>
    token.startsWith('"') ? token : `"\\u0000number:${token}"`,
  )
  return marked.split('\n').flatMap(line => (line ? [JSON.parse(line)] : []))
}

const numberIn = (value: unknown) => (typeof value === 'string' ? /^\0number:(.*)/.exec(value)?.[1] : undefined)

/** The actual value, but spelt as the expected one is wherever the two mean the same. */
function respelt(actual: unknown, expected: unknown, isCoarser: boolean): unknown {
  const [got, wanted] = [numberIn(actual), numberIn(expected)]
  // An expected float has a point or an exponent, and a narrow one is widened to a double.
  if (got && wanted && /[.eE]/.test(wanted))
    return [Number(got), Math.fround(Number(got))].includes(Number(wanted)) ? expected : actual
  if (typeof actual === 'string' && isCoarser && actual.replace(/Z$/, '000Z') === expected) return expected
  if (typeof actual !== 'object' || actual === null) return actual
  const inner = (value: unknown, key: string | number) => respelt(value, (expected as never)?.[key], isCoarser)
  if (Array.isArray(actual)) return actual.map(inner)
  return Object.fromEntries(Object.entries(actual).map(([key, value]) => [key, inner(value, key)]))
}

test.concurrent.for(readable)('$name', { timeout: 120_000 }, async ({ name, args: [, file, ...flags], rows = '' }) => {
  const target = join(folder.path, `${name}.parquet`)
  expect(await run(['convert', join(SUITE, file), target])).toEqual({ code: 0, stdout: '', stderr: '' })
  // INT96 is shown with nine digits, and its copy in microseconds with six.
  const isCoarser = (await outputOf(['schema', join(SUITE, file)])).includes(' int96 ')

  const stored = readFileSync(join(SUITE, rows))
  const expected = parseRows(String(rows.endsWith('.gz') ? gunzipSync(stored) : stored))
  const actual = parseRows(await outputOf(['cat', target, '--format', 'jsonl', ...flags]))
  expect(Object.keys(actual[0] ?? {})).toEqual(Object.keys(expected[0] ?? {}))
  expect(respelt(actual, expected, isCoarser)).toEqual(expected)
})
