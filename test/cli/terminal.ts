// Runs a shell's command on a real pseudo-terminal, by way of util-linux's `script`.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { onTestFinished } from 'vitest'

export const isInstalled = (program: string): boolean => spawnSync(program, ['--version']).status === 0

export const HAS_TERMINAL = process.platform === 'linux' && isInstalled('script')

export interface Terminal {
  type(keys: string): void
  /** Waits until what has been written to the terminal matches. */
  shows(pattern: RegExp): Promise<void>
  readonly ended: Promise<{ code: number | null; screen: string }>
}

/** The terminal has 24 lines of 80 columns, and the command has only these variables besides the path. */
export function onTerminal(command: string, variables: NodeJS.ProcessEnv = {}, cwd?: string): Terminal {
  const env = {
    PATH: process.env.PATH,
    SHELL: '/bin/sh',
    TERM: 'xterm',
    LANG: 'C.UTF-8',
    LESSHISTFILE: '-',
    ...variables,
  }
  const child = spawn('script', ['-qec', `stty rows 24 cols 80; ${command}`, '/dev/null'], { env, cwd })
  onTestFinished(() => void child.kill('SIGKILL'))
  let screen = ''
  child.stdout.setEncoding('utf8').on('data', text => (screen += text.replaceAll('\r', '')))
  const ended = once(child, 'close').then(([code]) => ({ code, screen }))
  return {
    type: keys => void child.stdin.write(keys),
    async shows(pattern) {
      while (!pattern.test(screen)) {
        const hasEnded = await Promise.race([once(child.stdout, 'data').then(() => false), ended.then(() => true)])
        if (hasEnded && !pattern.test(screen)) throw new Error(`the terminal never showed ${pattern}:\n${screen}`)
      }
    },
    ended,
  }
}
