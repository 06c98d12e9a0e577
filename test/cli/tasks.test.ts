import { describe, expect, test } from 'vitest'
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
  expect(await Promise.all(tasks.map(task => runOn(task, '--share')))).toEqual([
    lines('{"id":3}', '{"id":4}'),
    lines('{"id":25}'),
  ])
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

test('a share may be empty', async () => {
  expect(await runOn('', '--partials')).toBe('')
  expect(await runOn('\n', '--share', '--format', 'json')).toBe('[]\n')
})

const ofTens = await plan('--columns', 'id', '--where', 'id IN (1, 11, 21)')

describe('tasks of rows', () => {
  const tasks = ofTens.trimEnd().split('\n')
  const ROWS = ['{"id":1}', '{"id":11}', '{"id":21}']
  const pick = (from: readonly string[], positions: readonly number[]) => lines(...positions.map(i => from[i]))
  const outcomeOf = (text: string, ...args: string[]) => run(['run', ...args], { input: Buffer.from(text) })
  /** As the library and Marquet 0.1 give them. */
  const unlinked = tasks.map(task => JSON.stringify({ ...JSON.parse(task), follows: undefined, isLast: undefined }))

  test.each([
    ['the first is dropped', [1, 2], /tasks are missing.*2 of the plan's 3/],
    ['one between is dropped', [0, 2], /tasks are missing.*2 of the plan's 3/],
    ['the plan is cut short', [0], /tasks are missing.*1 task of a longer plan/],
    ['the input is empty', [], /there are no tasks/],
  ])('run says so if %s, and with --whole fails', async (_, positions, message) => {
    const input = pick(tasks, positions)
    const [plain, whole] = await Promise.all([outcomeOf(input), outcomeOf(input, '--whole')])
    expect(plain).toEqual({ code: 0, stdout: pick(ROWS, positions), stderr: expect.stringMatching(message) })
    expectError(whole, 1, message)
  })

  test('are whole in any order, and beside those of another plan', async () => {
    expect(await runOn(pick(tasks, [2, 0, 1]), '--whole')).toBe(pick(ROWS, [2, 0, 1]))
    expect(await runOn(ofTens + ofRows, '--whole')).toBe(lines(...ROWS, '{"id":3}', '{"id":4}', '{"id":25}'))
  })

  test('are not made whole by those of another plan', async () => {
    expectError(await outcomeOf(pick(tasks, [0, 2]) + ofRows, '--whole'), 1, /tasks are missing/)
  })

  test('run once if they are repeated', async () => {
    const stderr = expect.stringMatching(/line 3: task 0-\w+ is repeated/)
    expect(await outcomeOf(pick(tasks, [0, 1, 0, 2]))).toEqual({ code: 0, stdout: lines(...ROWS), stderr })
  })

  test('run without links, and then show a gap but cannot prove their end', async () => {
    expect(await runOn(lines(...unlinked))).toBe(lines(...ROWS))
    expect((await outcomeOf(pick(unlinked, [0, 2]))).stderr).toMatch(/tasks are missing/)
    expectError(await outcomeOf(lines(...unlinked), '--whole'), 1, /do not mark the end of their plan/)
  })

  test('fail the run if planning failed part of the way', async () => {
    const damaged = folder.write('damaged.parquet', 'PAR1 and no more')
    const planned = await run(['plan', path, damaged, '--target-bytes', '1', '--schema-check', 'lazy'])
    expectError(planned, 1, /damaged.parquet/)
    expectError(await outcomeOf(planned.stdout, '--share'), 1, /marquet plan failed here/)
  })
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
