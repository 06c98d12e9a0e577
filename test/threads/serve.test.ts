// A worker's side of the pool, with a function that has nothing to do with scans.

import { setImmediate as turn } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { type Report, serve, type WorkerFunction } from '../../src/threads/serve.js'

const countTo: WorkerFunction<number, number, string> = async function* (end, ask) {
  const [first] = await ask('the first')
  for (let value = first; value < end; value++) yield { value, bytes: 10 }
}

function startWorker() {
  const reports: Report[] = []
  const take = serve({ countTo }, report => reports.push(report))
  return {
    call: (id: number, input: number, credit: number) =>
      take({ type: 'call', id, name: 'countTo', input, credit, modules: [] }),
    take,
    /** What it says before it next has to wait. */
    async said() {
      for (let i = 0; i < 30; i++) await turn()
      return reports.splice(0).map(report => (report.type === 'output' ? [report.id, report.value] : report.type))
    },
  }
}

it('pauses a call that has used its credit, without holding up another', async () => {
  const { call, take, said } = startWorker()
  call(0, 8, 20)
  call(1, 2, 100)
  expect(await said()).toEqual(['request', 'request'])
  take({ type: 'reply', id: 0, request: 0, bytes: Uint8Array.of(5) })
  expect(await said()).toEqual([
    [0, 5],
    [0, 6],
  ])
  take({ type: 'reply', id: 1, request: 0, bytes: Uint8Array.of(1) })
  expect(await said()).toEqual([[1, 1], 'done'])
  take({ type: 'credit', id: 0, bytes: 20 })
  expect(await said()).toEqual([[0, 7], 'done'])
})

it('fails a call whose request is refused, and forgets one that is cancelled', async () => {
  const { call, take, said } = startWorker()
  call(0, 8, 20)
  call(1, 8, 10)
  await said()
  take({ type: 'refusal', id: 0, request: 0, error: { name: 'Error', reason: 'no' } })
  take({ type: 'reply', id: 1, request: 0, bytes: Uint8Array.of(0) })
  expect(await said()).toEqual(['failed', [1, 0]])
  take({ type: 'cancel', id: 1 })
  take({ type: 'credit', id: 1, bytes: 100 })
  expect(await said()).toEqual([])
})
