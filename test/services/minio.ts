// Runs MinIO on loopback for as long as the tests take.

import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import type { TestProject } from 'vitest/node'
import type { Store } from '../s3/store.js'
import { freePort } from './free-port.js'

declare module 'vitest' {
  interface ProvidedContext {
    minio: Store['s3']
  }
}

const PROGRAM = fileURLToPath(new URL('../../.services/bin/minio', import.meta.url))
const MAX_POLLS = 600

const isReady = (endpoint: string): Promise<boolean> =>
  fetch(`${endpoint}/minio/health/cluster`).then(
    ({ ok }) => ok,
    () => false,
  )

export default async function startMinio(project: TestProject): Promise<() => Promise<void>> {
  if (!existsSync(PROGRAM)) throw new Error('MinIO is missing; run the micromamba command in .ci/run')
  const folder = mkdtempSync(join(tmpdir(), 'marquet-minio-'))
  const address = `127.0.0.1:${await freePort()}`
  const endpoint = `http://${address}`
  const credentials = { accessKeyId: 'test-key-id', secretAccessKey: `${randomUUID()}-secret` }
  const env = {
    HOME: folder,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_SITE_REGION: 'us-east-1',
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
    MINIO_CALLHOME_ENABLE: 'off',
    AWS_EC2_METADATA_DISABLED: 'true',
  }
  const args = ['server', '--quiet', '--address', address, '--certs-dir', join(folder, 'certs'), join(folder, 'data')]
  const server = spawn(PROGRAM, args, { env, stdio: ['ignore', 'ignore', 'inherit'] })
  const exited = once(server, 'exit')
  async function stop(): Promise<void> {
    server.kill('SIGKILL')
    await exited
    rmSync(folder, { recursive: true, force: true })
  }

  for (let polls = 0; !(await isReady(endpoint)); polls++) {
    if (server.exitCode !== null || polls === MAX_POLLS) {
      await stop()
      throw new Error('MinIO did not start')
    }
    await sleep(100)
  }
  project.provide('minio', { endpoint, credentials })
  return stop
}
