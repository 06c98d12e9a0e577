// Shows long output in the user's pager, as git does.

import type { ChildProcess } from 'node:child_process'
import { createRequire } from 'node:module'
import type { Writable } from 'node:stream'

export interface Pager {
  readonly input: Writable
  /** Ends the input, and waits until the reader quits. Gives an error if the pager failed, and may have shown nothing. */
  close(): Promise<Error | undefined>
}

function spawnPager(command: string | undefined): ChildProcess {
  // Most runs start no process, and should not pay for loading this module.
  const { spawn } = createRequire(import.meta.url)('node:child_process') as typeof import('node:child_process')
  const stdio: ['pipe', 'inherit', 'inherit'] = ['pipe', 'inherit', 'inherit']
  const options = { stdio, env: { LESS: 'FRX', ...process.env } }
  if (command === undefined) return spawn('less', options)
  // The pager outlives Ctrl+C, so its shell has to, or else the command would end while the pager has the terminal.
  return spawn(process.platform === 'win32' ? command : `trap : INT; ${command}`, { ...options, shell: true })
}

/** Gives undefined if there is to be no pager. `onEnd` is called when the reader wants no more output. */
export function startPager(onEnd: () => void): Pager | undefined {
  const { MARQUET_PAGER, PAGER, TERM } = process.env
  const command = (MARQUET_PAGER ?? PAGER)?.trim()
  if (command === undefined ? TERM === 'dumb' : command === '' || command === 'cat') return undefined
  // A process that could not start has no id, and its error adds nothing to that.
  const child = spawnPager(command).on('error', () => {})
  if (child.pid === undefined) return undefined

  const input = (child.stdin as Writable).on('error', onEnd)
  const outcome = new Promise<Error | undefined>(resolve => {
    child.on('exit', (status, signal) => {
      onEnd()
      const how = signal ? `was ended by ${signal}` : `ended with status ${status}`
      resolve(status === 0 ? undefined : new Error(`the pager (${command ?? 'less'}) ${how}`))
    })
  })
  function close(): Promise<Error | undefined> {
    input.end()
    return outcome
  }
  return { input, close }
}
