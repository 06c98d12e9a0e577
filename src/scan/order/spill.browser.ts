import { LimitExceededError } from '../../base/errors.js'
import type { SpillFile } from './runs.js'

export function openSpillFile(_signal: AbortSignal | undefined, mostBytes: number): Promise<SpillFile> {
  throw new LimitExceededError(
    `the rows to sort take more than ${mostBytes} bytes, a quarter of limits.memoryBytes, and there are no temporary files here: ` +
      'add a limit or a filter, or select fewer columns',
  )
}
