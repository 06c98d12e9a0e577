import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { countingFile } from '../threads/files.js'
import { CLI, lines, start } from './marquet.js'

const path = tempFolder().write('counting.parquet', countingFile(4, 10))

const PROVOCATION = [
  '--allow-natives-syntax',
  '--concurrent-recompilation-delay=100',
  '--initial-old-space-size=16',
  '--no-incremental-marking',
  `--import=${new URL('late-compilation.mjs', import.meta.url)}`,
]

test.each(['output', 'kernels'])('ends though the compiler needs a collection at its %s', async COMPILE_AT => {
  const options = { env: { ...process.env, COMPILE_AT }, timeout: 50_000, killSignal: 'SIGKILL' } as const
  const outcome = await promisify(execFile)(process.execPath, [...PROVOCATION, CLI, 'cat', path, '-n', '1'], options)
  expect(outcome).toEqual({ stdout: lines('{"v":0}'), stderr: '' })
})

test.each([
  ['cat', ['cat', path]],
  ['convert', ['convert', path, '-', '--to', 'csv']],
  ['convert to Parquet', ['convert', path, '-', '--to', 'parquet']],
  ['view', ['view', path, '--no-open']],
])('%s runs out of work when its pipe closes, and does not stop workers by force', async (_, args) => {
  const noticeEnd = "--import=data:text/javascript,process.once('beforeExit',()=>console.error('drained'))"
  const child = start([...args, ...(args[0] === 'view' ? [] : ['--threads', '2'])], {
    env: { MARQUET_FORCE_THREADS: '1', NODE_OPTIONS: noticeEnd },
  })
  child.stdout.destroy()
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'close')])
  expect({ code, stderr }).toEqual({ code: 0, stderr: 'drained\n' })
})
