// Runs `marquet view` until the calling test ends.

import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { type RunOptions, start } from './marquet.js'

export interface ViewServer {
  readonly url: string
  readonly child: ChildProcess
}

export async function startViewer(args: readonly string[], options?: RunOptions): Promise<ViewServer> {
  const child = start(['view', '--no-open', ...args], options)
  onTestFinished(() => void child.kill())
  const failure = text(child.stderr).then(message => Promise.reject(new Error(message)))
  const [line] = await Promise.race([once(child.stdout, 'data'), failure])
  return { url: String(line).trim(), child }
}
