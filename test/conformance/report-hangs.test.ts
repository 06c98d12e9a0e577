import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'

const PRELOAD = `--import=${new URL('report-hangs.mjs', import.meta.url)}`

test("logs a stuck command's output and the stacks of its threads", async () => {
  const stuck =
    "console.log('r' + 1); console.error('e' + 2); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0)"
  const runner = `child_process.execFile(process.execPath, ['-e', ${JSON.stringify(stuck)}], { timeout: 4000 })`
  const env = { ...process.env, REPORT_AFTER_MS: '3000' }
  const { stdout } = await promisify(execFile)(process.execPath, [PRELOAD, '-e', runner], { env })
  expect(stdout).toContain('--- stdout, 3 characters\nr1\n')
  expect(stdout).toContain('--- stderr, 3 characters\ne2\n')
  expect(stdout).toMatch(/^Thread 2 .*^Thread 1 .*FutexEmulation/ms)
})
