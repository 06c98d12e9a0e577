// Ways to keep work under way ahead of a caller who takes its results in order.

/**
 * Maps items in order, with up to `width` under way at once, which may depend on the latest. It starts with one, so that
 * a caller who soon stops has caused little work. A failure of the work surfaces only when its turn comes.
 */
export async function* mapAhead<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  width: number | ((latest: Item) => number),
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result, void, void> {
  const underWay: Promise<Result>[] = []
  const iterator = Symbol.asyncIterator in items ? items[Symbol.asyncIterator]() : items[Symbol.iterator]()
  try {
    for (let lead = 1; ; ) {
      // Items that are at hand start in one go, so that their reads can be merged.
      const asked = iterator.next()
      const next = 'then' in asked ? await asked : asked
      if (next.done) break
      const result = work(next.value)
      result.catch(() => {})
      underWay.push(result)
      const most = Math.min(lead, typeof width === 'number' ? width : width(next.value))
      if (underWay.length >= most) lead++
      while (underWay.length >= most) yield underWay.shift() as Promise<Result>
    }
  } finally {
    await iterator.return?.()
  }
  for (const result of underWay) yield result
}

/**
 * Asks for items ahead of the caller, as long as the weights of those that it has not finished with add up to less than 1.
 * A slow item never holds up those before it, and a failure surfaces only when its turn comes.
 */
export async function* runAhead<Item extends { readonly weight: number }>(
  items: AsyncIterator<Item, void>,
): AsyncGenerator<Item, void, void> {
  const queue: Promise<IteratorResult<Item, void>>[] = []
  const weights: number[] = []
  let isAsking = false

  function ask(): void {
    // Fractions of a whole may add up to a hair less.
    if (isAsking || weights.reduce((sum, weight) => sum + weight, 0) > 0.9999) return
    isAsking = true
    const asked = items.next()
    queue.push(asked)
    asked.then(receive, () => {})
  }

  function receive(next: IteratorResult<Item, void>): void {
    if (next.done) return
    weights.push(next.value.weight)
    isAsking = false
    ask()
  }

  for (ask(); ; ask()) {
    const next = await queue.shift()
    if (!next || next.done) return
    yield next.value
    weights.shift()
  }
}

/** An iterator that can tell how many items are coming. A failure surfaces only when its turn comes. */
export class Peekable<Item> {
  readonly #items: AsyncIterator<Item> | Iterator<Item>
  readonly #coming: Promise<IteratorResult<Item>>[] = []

  constructor(items: AsyncIterable<Item> | Iterable<Item>) {
    this.#items = Symbol.asyncIterator in items ? items[Symbol.asyncIterator]() : items[Symbol.iterator]()
  }

  async next(): Promise<Item | undefined> {
    return (await (this.#coming.shift() ?? this.#items.next())).value
  }

  /** Lets the items' producer tidy up, once it has made those that were asked for. Nobody wants its failure by then. */
  close(): void {
    Promise.resolve(this.#items.return?.()).catch(() => {})
  }

  /** How many items follow, counting no further than `most`. */
  async count(most: number): Promise<number> {
    for (let count = 0; count < most; count++) {
      this.#coming[count] ??= new Promise(resolve => resolve(this.#items.next()))
      const next = await this.#coming[count].catch(() => undefined)
      if (!next || next.done) return count
    }
    return most
  }
}
