// Runs the built command.

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))

export interface RunOptions {
  readonly input?: Uint8Array
  /** Makes standard output claim to be a terminal of this width. */
  readonly terminalWidth?: number
  readonly env?: NodeJS.ProcessEnv
}

export interface Outcome {
  readonly code: number | null
  readonly stdout: string
  readonly stderr: string
}

export function start(args: readonly string[], options: RunOptions = {}): ChildProcessWithoutNullStreams {
  const { input, terminalWidth, env } = options
  const terminal = `data:text/javascript,Object.assign(process.stdout,{isTTY:true,columns:${terminalWidth}})`
  const flags = terminalWidth === undefined ? [] : ['--import', terminal]
  const child = spawn(process.execPath, [...flags, CLI, ...args], {
    env: { ...process.env, MARQUET_PAGER: '', ...env },
  })
  child.stdin.end(input)
  return child
}

export async function run(args: readonly string[], options?: RunOptions): Promise<Outcome> {
  const child = start(args, options)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, stdout, stderr }
}

/** The output of a run that must succeed without a word on standard error. */
export async function outputOf(args: readonly string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await run(args, options)
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  return stdout
}

export function expectError({ code, stderr }: Outcome, expectedCode: number, message: RegExp): void {
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/^\s+at |unexpected error/m)
  expect(code).toBe(expectedCode)
}

export const lines = (...texts: string[]): string => texts.map(line => `${line}\n`).join('')
