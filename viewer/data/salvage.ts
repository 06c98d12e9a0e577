// Reads around damage, so that it hides no more values than it has to.

/** Stands in for values that could not be read. */
export class Fault {
  readonly error: unknown

  constructor(error: unknown) {
    this.error = error
  }
}

/** For each column, its values in the rows from `start` to `end`. */
export type Read = (start: number, end: number, columns: readonly number[]) => Promise<unknown[][]>

/**
 * After a fault each column is tried alone, and then each half of its rows. Rows that start and end in damage are given
 * up together, so a source that has gone costs a few reads, and not one for each row.
 */
export function salvaging(read: Read, signal: AbortSignal): Read {
  const isSound = (row: number, columns: readonly number[]): Promise<boolean> =>
    read(row, row + 1, columns).then(
      () => true,
      () => false,
    )

  return async function salvage(start, end, columns): Promise<unknown[][]> {
    try {
      return await read(start, end, columns)
    } catch (error) {
      const faults = (): unknown[][] => columns.map(() => Array(end - start).fill(new Fault(error)))
      if (signal.aborted) return faults()
      if (columns.length > 1) return (await Promise.all(columns.map(column => salvage(start, end, [column])))).flat()
      if (end - start === 1 || !((await isSound(start, columns)) || (await isSound(end - 1, columns)))) return faults()
      const middle = Math.floor((start + end) / 2)
      const [[before], [after]] = [await salvage(start, middle, columns), await salvage(middle, end, columns)]
      return [[...before, ...after]]
    }
  }
}
