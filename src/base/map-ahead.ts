/**
 * Maps items in order, with up to `width` under way at once. It starts with one, so that a caller who soon stops has
 * caused little work. A failure surfaces only when its turn comes.
 */
export async function* mapAhead<Item, Result>(
  items: Iterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result, void, void> {
  const underWay: Promise<Result>[] = []
  let lead = 1
  for (const item of items) {
    const result = work(item)
    result.catch(() => {})
    if (underWay.push(result) < lead) continue
    yield underWay.shift() as Promise<Result>
    lead = Math.min(lead + 1, width)
  }
  for (const result of underWay) yield result
}
