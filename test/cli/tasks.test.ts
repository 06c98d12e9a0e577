import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { fileOf, rowsFrom } from '../tasks/files.js'
import { expectError, lines, outputOf, run } from './marquet.js'

const folder = tempFolder()
const path = folder.write('thirty.parquet', fileOf(rowsFrom(0, 30)))
const plan = (...args: string[]) => outputOf(['plan', path, '--target-bytes', '1', ...args])
const runOn = (text: string, ...args: string[]) => outputOf(['run', ...args], { input: Buffer.from(text) })

const ofRows = await plan('--columns', 'id', '--where', 'id IN (3, 4, 25)')
const ofGroups = await plan('--select', 'count(*), sum(id)', '--group-by', 'name')

test('plan prints a task a line, and run prints their rows', async () => {
  const tasks = ofRows.trimEnd().split('\n')
  expect(await Promise.all(tasks.map(task => runOn(task)))).toEqual([lines('{"id":3}', '{"id":4}'), lines('{"id":25}')])
})

test('run gives one header, or one array, for all tasks', async () => {
  expect(await runOn(ofRows, '--format', 'csv')).toBe(lines('id', '3', '4', '25'))
  expect(JSON.parse(await runOn(ofRows, '--format', 'json'))).toEqual([{ id: 3 }, { id: 4 }, { id: 25 }])
})

test('run merges an aggregate, from tasks or from the partials of other runs', async () => {
  const expected = [
    '{"name":"n0","count(*)":10,"sum(id)":150}',
    '{"name":"n1","count(*)":10,"sum(id)":150}',
    '{"name":null,"count(*)":10,"sum(id)":135}',
  ]
  const partials = await runOn(ofGroups, '--partials')
  expect(partials.trimEnd().split('\n')).toHaveLength(3)
  for (const input of [ofGroups, partials, partials + partials])
    expect((await runOn(input)).trimEnd().split('\n').sort()).toEqual(expected)
})

test('run merges a top-N, and groups with what follows them', async () => {
  const top = await plan('--columns', 'id * 2 AS twice', '--order-by', 'name DESC', '--limit', '3')
  for (const input of [top, await runOn(top, '--partials')])
    expect(await runOn(input, '--format', 'csv')).toBe(lines('twice', '2', '10', '14'))
  const flags = ['--group-by', 'name', '--having', 'name IS NOT NULL', '--order-by', 'name DESC', '--limit', '1']
  expect(await runOn(await plan('--select', 'count(DISTINCT id % 4) + 1 AS n', ...flags))).toBe(
    lines('{"name":"n1","n":3}'),
  )
})

test('run succeeds without tasks', async () => {
  expect(await runOn('')).toBe('')
  expect(await runOn('\n', '--format', 'json')).toBe('[]\n')
})

test.each(['utf8', 'utf16le'] as const)('run takes %s with a byte order mark, CRLF and blank lines', async encoding => {
  const input = Buffer.from(`\ufeff${ofRows.replaceAll('\n', '\r\n\r\n')}`, encoding)
  expect(await outputOf(['run'], { input })).toBe(lines('{"id":3}', '{"id":4}', '{"id":25}'))
})

test.each([
  ['half a task', () => ofRows.slice(0, -20), /<stdin>, line 2: it is not JSON/],
  ['what is no task', () => '{"id":1}', /<stdin>, line 1: task must be an object that plan/],
  ['a task of a later release', () => ofRows.replace('"version":1', '"version":9'), /line 1: task is in version 9/],
  ['rows and then an aggregate', () => ofRows + ofGroups, /line 3: it is part of an aggregate/],
  ['an aggregate and then rows', () => ofGroups + ofRows, /line 4: the task gives rows/],
  ["some of an aggregate's tasks", () => ofGroups.replace(/.*\n/, ''), /partials are missing for 1 of 3 tasks/],
  ['tasks with other columns', async () => ofRows + (await plan()), /line 3: the task's columns are not/],
])('run fails on %s', async (_, input, message) => {
  expectError(await run(['run'], { input: Buffer.from(await input()) }), 1, message)
})

test('standard input cannot be planned', async () => {
  expectError(await run(['plan', '-'], { input: fileOf(rowsFrom(0, 1)) }), 2, /<stdin> cannot be planned/)
})

test('an aggregate takes no --columns', async () => {
  expectError(await run(['plan', path, '--group-by', 'name', '--columns', 'id']), 2, /--columns applies only to/)
})
