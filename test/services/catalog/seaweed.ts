// Runs SeaweedFS, which is both an S3 and an Iceberg REST catalog, for as long as the calling file's tests take.

import { execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll } from 'vitest'

const MAX_POLLS = 1200

export const CATALOG = 'http://127.0.0.1:8181'
export const S3 = {
  endpoint: 'http://127.0.0.1:8333',
  region: 'us-east-1',
  credentials: { accessKeyId: 'test-key-id', secretAccessKey: `${randomUUID()}-secret` },
}
export const AWS_VARIABLES = {
  AWS_ACCESS_KEY_ID: S3.credentials.accessKeyId,
  AWS_SECRET_ACCESS_KEY: S3.credentials.secretAccessKey,
  AWS_ENDPOINT_URL: S3.endpoint,
  AWS_REGION: S3.region,
  AWS_EC2_METADATA_DISABLED: 'true',
}

export function program(name: string): string {
  const path = fileURLToPath(new URL(`../../../.services/bin/${name}`, import.meta.url))
  if (existsSync(path)) return path
  throw new Error(`${name} is missing; run the micromamba command in .ci/run`)
}

const answers = (url: string): Promise<boolean> =>
  fetch(url).then(
    ({ status }) => status < 500,
    () => false,
  )

/** It has one table bucket, `lake`. */
export function useSeaweed(): void {
  // Two of its admin ports listen on every interface, whatever it is told.
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('SeaweedFS needs a network namespace of its own; use npm run test:services')
  }
  const weed = program('weed')
  const options = { cwd: dirname(weed), env: { ...AWS_VARIABLES, HOME: '/tmp', PATH: process.env.PATH } }
  const flags = '-dir=/tmp -ip=127.0.0.1 -ip.bind=127.0.0.1 -webdav=false -admin.ui=false -master.telemetry=false'
  // Its sockets have fixed names in /tmp. In a /tmp of its own, they and its data vanish with it.
  const script = `mount -t tmpfs none /tmp && exec ./weed mini ${flags}`
  const server = spawn('unshare', ['--mount', 'sh', '-c', script], { ...options, stdio: 'ignore' })
  const exited = once(server, 'exit')
  afterAll(async () => {
    server.kill('SIGKILL')
    await exited
  })

  beforeAll(async () => {
    for (let polls = 0; !((await answers(`${CATALOG}/v1/config`)) && (await answers(S3.endpoint))); polls++) {
      if (server.exitCode !== null || polls === MAX_POLLS) throw new Error('SeaweedFS did not start')
      await sleep(100)
    }
    const input = 's3tables.bucket -create -name lake -account 000000000000\n'
    execFileSync(weed, ['shell', '-master=127.0.0.1:9333'], { ...options, input, stdio: 'pipe' })
  })
}
