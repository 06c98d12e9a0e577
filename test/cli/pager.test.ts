import { describe, expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, required, STRING, writeParquet } from '../support/writer/index.js'
import { CLI, lines, outputOf } from './marquet.js'
import { HAS_TERMINAL, isInstalled, onTerminal, type Terminal } from './terminal.js'

const folder = tempFolder()
const ids = (count: number) =>
  writeParquet(
    [required('id', INT32)],
    range(count).map(id => ({ id })),
  )
folder.write('two.parquet', ids(2))
folder.write('damaged.parquet', ids(2).fill(0xff, 4, 20))
folder.write('escape.parquet', writeParquet([required('text', STRING)], [{ text: '\x1b[2J' }]))
const block = ids(20_000)
for (const i of range(100)) folder.write(`many/${i}.parquet`, block)

const MARQUET = `'${process.execPath}' '${CLI}'`
const marquet = (args: string, env?: NodeJS.ProcessEnv): Terminal =>
  onTerminal(`exec ${MARQUET} ${args}`, env, folder.path)
const TABLE = lines('id', '──', ' 0', ' 1')
const MARK = "sed 's/^/paged:/'"
const marked = (text: string): string => text.replace(/^(?=.)/gm, 'paged:')

test('output that is not for a terminal is never paged', async () => {
  const env = { MARQUET_PAGER: MARK }
  expect(await outputOf(['cat', `${folder.path}/two.parquet`], { env })).toBe(lines('{"id":0}', '{"id":1}'))
})

describe.skipIf(!HAS_TERMINAL)('on a terminal', () => {
  test.each([
    ['cat two.parquet', { PAGER: MARK }, marked(TABLE)],
    ['cat two.parquet', { MARQUET_PAGER: MARK, PAGER: 'false' }, marked(TABLE)],
    ['cat two.parquet', { MARQUET_PAGER: '', PAGER: MARK }, TABLE],
    ['cat two.parquet', { MARQUET_PAGER: 'cat', PAGER: MARK }, TABLE],
    ['cat two.parquet', { PAGER: 'echo "$LESS"' }, lines('FRX')],
    ['cat two.parquet', { PAGER: 'echo "$LESS"', LESS: 'S' }, lines('S')],
    ['--no-pager cat two.parquet', { PAGER: MARK }, TABLE],
    ['cat two.parquet --no-pager', { PAGER: MARK }, TABLE],
    ['head two.parquet', { PAGER: MARK }, TABLE],
    ['head two.parquet -n 100', { PAGER: MARK }, marked(TABLE)],
    ['count two.parquet', { PAGER: MARK }, lines('2')],
    ['cat escape.parquet -f csv', { PAGER: MARK }, marked(lines('text', '\\u001b[2J'))],
  ])('%s with %j', async (args, env, screen) => {
    expect(await marquet(args, env).ended).toEqual({ code: 0, screen })
  })

  test('output is plain if less is not installed', async () => {
    const terminal = onTerminal(`PATH=/nowhere ${MARQUET} cat two.parquet`, {}, folder.path)
    expect(await terminal.ended).toEqual({ code: 0, screen: TABLE })
  })

  test('a pager that cannot be run is a failure', async () => {
    const screen = expect.stringMatching(/cannot write the output: the pager \(no-such-pager\) ended with status 127/)
    expect(await marquet('cat two.parquet', { PAGER: 'no-such-pager' }).ended).toEqual({ code: 1, screen })
  })

  /** It shows all, and then stays until Enter is pressed. */
  const WAITING = { PAGER: 'cat; echo END; read key </dev/tty; echo closed' }

  test.each([
    ['cat two.parquet --stats', 0, /closed\n\{.*"rows":2\b.*\}\n$/],
    ['cat two.parquet damaged.parquet -f csv', 1, /closed\nmarquet: .*damaged.parquet/],
  ])('%s waits for the pager, and speaks after it', async (args, code, screen) => {
    const terminal = marquet(args, WAITING)
    await terminal.shows(/END/)
    terminal.type('\n')
    expect(await terminal.ended).toEqual({ code, screen: expect.stringMatching(screen) })
  })

  test('quitting ends a command that has nothing to print', async () => {
    folder.write('tasks.jsonl', await outputOf(['plan', `${folder.path}/two.parquet`]))
    // The shell holds the pipe open, so more tasks may always come.
    const command = `mkfifo pipe; exec 3<>pipe; cat tasks.jsonl >&3; ${MARQUET} run -f csv <pipe`
    const terminal = onTerminal(command, { PAGER: 'head -n 1' }, folder.path)
    expect(await terminal.ended).toEqual({ code: 0, screen: lines('id') })
  })

  // Like less, this pager outlives Ctrl+C. Less itself may not redraw after one, which leaves a test nothing to wait for.
  test('Ctrl+C stops the output and leaves the pager open, and the command dies of it once that is quit', async () => {
    const key = 'read key </dev/tty'
    const PAGER = `trap '' INT; read header; echo READY; ${key}; echo "got $(wc -l) lines"; ${key}; echo closed`
    const terminal = marquet('cat many', { PAGER })
    await terminal.shows(/READY/)
    terminal.type('\x03\n')
    await terminal.shows(/lines/)
    terminal.type('\n')
    const { code, screen } = await terminal.ended
    expect({ code, screen }).toEqual({ code: 130, screen: expect.stringMatching(/closed\n$/) })
    expect(Number(/got (\d+)/.exec(screen)?.[1])).toBeLessThan(200_000)
  })

  describe.skipIf(!isInstalled('less'))('with less', () => {
    const PROMPT = /\n: *(\W\[K)?$/

    test('the scan keeps only a little ahead of the reader, and quitting ends it with success', async () => {
      const terminal = marquet('cat many --stats')
      await terminal.shows(PROMPT)
      terminal.type('q')
      const { code, screen } = await terminal.ended
      expect({ code, screen }).toEqual({ code: 0, screen: expect.not.stringContaining('marquet:') })
      expect(JSON.parse(screen.slice(screen.indexOf('{'))).rows).toBeLessThan(200_000)
    })
  })
})
