/**
 * Asks for items ahead of the caller, as long as the shares of those that it has not finished with add up to less than 1.
 * A slow item never holds up those before it, and a failure surfaces only when its turn comes.
 */
export async function* runAhead<Item extends { readonly share: number }>(
  items: AsyncIterator<Item, void>,
): AsyncGenerator<Item, void, void> {
  const queue: Promise<IteratorResult<Item, void>>[] = []
  const shares: number[] = []
  let isAsking = false

  function ask(): void {
    // Fractions of a whole may add up to a hair less.
    if (isAsking || shares.reduce((sum, share) => sum + share, 0) > 0.9999) return
    isAsking = true
    const asked = items.next()
    queue.push(asked)
    asked.then(receive, () => {})
  }

  function receive(next: IteratorResult<Item, void>): void {
    if (next.done) return
    shares.push(next.value.share)
    isAsking = false
    ask()
  }

  for (ask(); ; ask()) {
    const next = await queue.shift()
    if (!next || next.done) return
    yield next.value
    shares.shift()
  }
}
