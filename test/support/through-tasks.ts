// Answers a query as a cluster would: each task and partial goes through JSON on its way.

import type { Expr, PartialAggregate, Scan, TaskAccess } from '../../src/index.js'
import { collect } from './reading.js'

export const sent = <T>(value: T): T => JSON.parse(JSON.stringify(value))

/** `marquet` is the source or the built package, whichever made the scans. */
export function throughTasks({ runTask, mergePartials }: typeof import('../../src/index.js')) {
  return {
    async rows(scan: Scan, targetBytes = 1, access?: TaskAccess) {
      const rows: Record<string, unknown>[] = []
      const partials: PartialAggregate<typeof rows>[] = []
      for await (const task of scan.plan({ targetBytes })) {
        const run = runTask(sent(task), access)
        if (run.isAggregate) partials.unshift(sent(await run.partial()))
        else rows.push(...(await run.toArray()))
      }
      return partials.length > 0 ? mergePartials(partials) : rows
    },
    async aggregate(scan: Scan, aggregate, groupBy?: (string | Record<string, Expr>)[], targetBytes = 1) {
      const tasks = await collect(scan.plan({ aggregate, groupBy, targetBytes }))
      const partials = await Promise.all(tasks.map(task => runTask(sent(task)).partial()))
      return mergePartials(sent(partials.reverse()))
    },
  }
}
