// The built package, since workers start only from that, and a view of what it asks of them.

import { Worker } from 'node:worker_threads'
import { beforeEach, vi } from 'vitest'
import type { TaskOrder } from '../../src/scan/execute/worker-task.js'
import type { Task } from '../../src/scan/task.js'
import type { Order } from '../../src/threads/serve.js'

export const PACKAGE_URL = new URL('../../dist/index.js', import.meta.url).href
export const marquet: typeof import('../../src/index.js') = await import(PACKAGE_URL)

const posted = vi.spyOn(Worker.prototype, 'postMessage')
beforeEach(() => {
  vi.stubEnv('MARQUET_FORCE_THREADS', '1')
  posted.mockClear()
})

/** Since the test began. */
export const ordersSent = (): Order[] => posted.mock.calls.map(([order]) => order)
export const tasksSent = (): Task[] =>
  ordersSent().flatMap(order => (order.type === 'call' ? [(order.input as TaskOrder).task] : []))
export const workersUsed = (): Worker[] => [...new Set(posted.mock.contexts as Worker[])]
