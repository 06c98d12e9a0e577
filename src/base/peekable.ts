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
