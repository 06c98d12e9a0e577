import { type Random, times } from './random.js'

/** Each kind of data makes the compressor choose other literal and sequence modes. */
export const KINDS: ((random: Random, length: number) => Uint8Array)[] = [
  (random, length) => random.bytes(length),
  (random, length) => new Uint8Array(length).fill(random.uint32()),
  (random, length) => {
    const symbols = random.between(2, 256)
    return random.bytes(length).map(byte => Math.floor(symbols * (byte / 256) ** 3))
  },
  (random, length) => {
    const step = random.between(1, 5000)
    const counters = new Float64Array(Math.ceil(length / 8)).map((_, i) => i * step + random.between(0, 3))
    return new Uint8Array(counters.buffer, 0, length)
  },
  (random, length) => {
    const words = times(random.between(1, 300), () => random.bytes(1 + random.size(200)).map(byte => 97 + (byte % 26)))
    const text = new Uint8Array(length + 201)
    for (let at = 0; at < length; ) {
      const word = random.pick(words)
      text.set(word, at)
      at += word.length
    }
    return text.subarray(0, length)
  },
]
