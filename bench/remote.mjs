import { fork } from 'node:child_process'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { compare } from './compare.mjs'
import { DATA } from './data.mjs'

const LATENCY_MS = 30

const describe = ({ ms, traffic }) =>
  `${ms.toFixed(0)} ms, ${traffic.requests} requests, ${(traffic.bytes / 1e6).toFixed(2)} MB`

/** Prints a table of the workloads over HTTP. Each run opens the file anew. */
export async function compareRemote(workloads, threadCounts, settings) {
  if (workloads.length === 0) return
  const server = fork(join(import.meta.dirname, 'server.mjs'), [LATENCY_MS])
  const [port] = await once(server, 'message')
  const takeTraffic = async () => server.send('traffic') && (await once(server, 'message'))[0]
  async function meter(work) {
    await takeTraffic()
    await work()
    return takeTraffic()
  }

  console.log(`\n| With ${LATENCY_MS} ms of latency | Threads | Marquet | hyparquet | Our time over theirs |`)
  console.log('| --- | ---: | ---: | ---: | ---: |')
  for (const workload of workloads) {
    const file = { url: `http://127.0.0.1:${port}/${workload.file}`, size: statSync(join(DATA, workload.file)).size }
    for (const [i, threads] of threadCounts.entries()) {
      const run = { ...workload, ...file, job: 'remote', threads }
      const [ours, theirs] = await compare(['marquet', 'hyparquet'], run, { ...settings, meter })
      const ratio = `**${(ours.ms / theirs.ms).toFixed(2)}**`
      console.log(`| ${i === 0 ? run.name : ''} | ${threads} | ${describe(ours)} | ${describe(theirs)} | ${ratio} |`)
    }
  }
  server.disconnect()
}
