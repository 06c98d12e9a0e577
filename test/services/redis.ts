// Runs Redis on loopback for as long as the tests take.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import type { TestProject } from 'vitest/node'
import { freePort } from './free-port.js'

declare module 'vitest' {
  interface ProvidedContext {
    redis: { host: string; port: number }
  }
}

export default async function startRedis(project: TestProject): Promise<() => Promise<void>> {
  const connection = { host: '127.0.0.1', port: await freePort() }
  const args = ['--bind', connection.host, '--port', String(connection.port), '--save', '', '--dir', tmpdir()]
  const server = spawn('redis-server', args, { stdio: ['ignore', 'pipe', 'inherit'] })
  await new Promise<void>((resolve, reject) => {
    let log = ''
    server.stdout.on('data', text => {
      log += text
      if (log.includes('Ready to accept connections')) resolve()
    })
    server.on('error', () => reject(new Error('redis-server is missing; install it as .ci/run does')))
    server.on('exit', () => reject(new Error(`Redis did not start:\n${log}`)))
  })
  project.provide('redis', connection)
  return async () => {
    const exited = once(server, 'exit')
    server.kill('SIGKILL')
    await exited
  }
}
