/** How many of the ascending items are at most `value`. */
export function countAtOrBelow<T extends number | bigint | string>(items: ArrayLike<T>, value: T): number {
  let low = 0
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (items[middle] <= value) low = middle + 1
    else high = middle
  }
  return low
}
