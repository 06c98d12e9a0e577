import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { marquet, tasksSent, workersUsed } from './built.js'
import { countingFile, PAGE_ROWS } from './files.js'

it('goes on with new workers when those of a paused scan have ended between its row groups', async () => {
  let finished = 0
  process.on('worker', worker => worker.on('message', ({ type }) => type === 'done' && finished++))
  const pages = 400
  const batches = (await marquet.open(countingFile(pages, 1))).scan({ threads: 2 }).batches()
  let rows = (await batches.next()).value.length

  // Each task that was started fits its budget, and so is finished while the scan is paused.
  while (finished < tasksSent().length) await sleep(10)
  const started = tasksSent().length
  await Promise.all(workersUsed().map(worker => worker.terminate()))

  for await (const batch of batches) rows += batch.length
  expect(rows).toBe(pages * PAGE_ROWS)
  expect(tasksSent().length).toBeGreaterThan(started)
})
