// Chooses the positions of a sample. They follow from the seed and the number of rows alone, so no layout of the data changes them.

/** A sample of more than one row in so many is chosen by a pass over all positions, since draws would often repeat. */
const DENSE = 16

/** Uniform numbers from 0 up to 1, with 53 bits each, from the generator SFC32. */
export function randomFrom(seed: number): () => number {
  let [a, b, c, counter] = [0, seed | 0, Math.floor(seed / 2 ** 32), 1]
  function word(): number {
    const result = (a + b + counter) | 0
    counter = (counter + 1) | 0
    a = b ^ (b >>> 9)
    b = (c + (c << 3)) | 0
    c = (((c << 21) | (c >>> 11)) + result) | 0
    return result
  }
  // Seeds that are alike give unlike numbers only after some rounds.
  for (let i = 0; i < 16; i++) word()
  return () => ((word() >>> 6) * 2 ** 27 + (word() >>> 5)) / 2 ** 53
}

/** `count` different positions below `total`, ascending. Each such set is as likely as any other. */
export function samplePositions(count: number, total: number, seed: number): Float64Array {
  const random = randomFrom(seed)
  const positions = new Float64Array(count)
  let chosen = 0
  if (count * DENSE > total) {
    for (let position = 0; chosen < count; position++)
      if (random() * (total - position) < count - chosen) positions[chosen++] = position
  }
  while (chosen < count) {
    for (let i = chosen; i < count; i++) positions[i] = Math.floor(random() * total)
    positions.sort()
    chosen = 1
    for (let i = 1; i < count; i++) if (positions[i] !== positions[chosen - 1]) positions[chosen++] = positions[i]
  }
  return positions
}
