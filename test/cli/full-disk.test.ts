// A limit on the size of files stands in for a disk that fills: the write that crosses it is short, and the next fails.

import { spawnSync } from 'node:child_process'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { range } from '../support/reading.js'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, required, writeParquet } from '../support/writer/index.js'
import { CLI, expectError, type Outcome, outputOf } from './marquet.js'

/** POSIX counts `ulimit -f` in blocks of 512 bytes. */
const LIMIT = 64 * 512

const folder = tempFolder()
const rows = range(200).map(id => ({ id }))
const path = folder.write('ids.parquet', writeParquet([required('id', INT32)], rows))

/** Runs Node with one of its descriptors on a file that has `room` bytes left. */
function withRoom(room: number, args: string[], { fd = 1, input = '' } = {}): Outcome & { written: Buffer } {
  const target = folder.write('disk', new Uint8Array(LIMIT - room))
  const file = openSync(target, 'a')
  const { status, stdout, stderr } = spawnSync(
    'sh',
    ['-c', 'ulimit -f 64; exec "$@"', 'sh', process.execPath, ...args],
    {
      stdio: ['pipe', fd === 1 ? file : 'pipe', fd === 2 ? file : 'pipe'],
      encoding: 'utf8',
      input,
    },
  )
  closeSync(file)
  return { code: status, stdout, stderr, written: readFileSync(target).subarray(LIMIT - room) }
}

function expectWholeOrFailure(args: string[], input?: string): void {
  const whole = withRoom(LIMIT, args, { input })
  expect(whole).toMatchObject({ code: 0, stderr: '' })
  const cut = withRoom(whole.written.length - 1, args, { input })
  expect(cut.written).toEqual(whole.written.subarray(0, -1))
  expectError(cut, 1, /too large|larger than/)
}

describe.skipIf(process.platform === 'win32')('a disk that fills', () => {
  test.each([
    'cat FILE -f csv',
    'cat FILE -f table',
    'cat FILE -f arrow',
    'agg FILE --select count(*)',
    'schema FILE',
    'explain FILE',
    'plan FILE',
    'verify FILE -f json',
    'convert FILE - --to parquet',
    'convert FILE - --to json',
    'convert FILE /dev/stdout --to csv',
    'cat --help',
    '--version',
  ])('at the last byte of %s is a failure', line => {
    expectWholeOrFailure([CLI, ...line.split(' ').map(word => (word === 'FILE' ? path : word))])
  })

  test('at the last byte of run is a failure', async () => {
    expectWholeOrFailure([CLI, 'run'], await outputOf(['plan', path]))
  })

  test("at the last byte of the library's write to standard output is an error", () => {
    const program = `import { write } from '${new URL('../../dist/write.js', import.meta.url)}'
      await write(process.stdout, [{ id: 1 }]).catch(error => { console.error(error.message); process.exitCode = 1 })`
    expectWholeOrFailure(['--input-type=module', '--eval', program])
  })

  test('within the line of --stats is a failure', () => {
    expect(withRoom(LIMIT, [CLI, 'cat', path, '--stats'], { fd: 2 }).code).toBe(0)
    expect(withRoom(10, [CLI, 'cat', path, '--stats'], { fd: 2 }).code).toBe(1)
  })

  test.each(['csv', 'parquet', 'arrow'])('leaves no part of a .%s file', extension => {
    const many = range(40_000).map(n => ({ id: (n * n * n) % 1_000_003 }))
    const input = folder.write('many.parquet', writeParquet([required('id', INT32)], many))
    const target = join(folder.path, `out.${extension}`)
    expectError(withRoom(LIMIT, [CLI, 'convert', input, target]), 1, /out\.\w+: /)
    expect(existsSync(target)).toBe(false)
  })
})
