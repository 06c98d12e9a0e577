import { describe, expect, test } from 'vitest'
import { LimitExceededError } from '../../src/index.js'
import { Heap } from '../../src/wasm/heap.js'
import { Workspace } from '../../src/wasm/workspace.js'
import { forSeeds, times } from './random.js'

const START = 1024

describe('Heap', () => {
  test('hands out ranges in memory that never overlap, and joins them again when freed', () => {
    forSeeds(50, random => {
      const memory = new WebAssembly.Memory({ initial: 1 })
      const heap = new Heap(memory, START)
      const live: { address: number; size: number }[] = []
      const freeOne = (): void => {
        const [{ address, size }] = live.splice(random.between(0, live.length - 1), 1)
        heap.free(address, size)
      }
      for (let step = 0; step < 150; step++) {
        while (live.length > 0 && random.chance(0.4)) freeOne()
        const size = 64 * (1 + random.size(2000))
        const address = heap.allocate(size)
        expect(address >= START && address + size <= memory.buffer.byteLength).toBe(true)
        expect(
          live.find(other => other.address < address + size && address < other.address + other.size),
        ).toBeUndefined()
        live.push({ address, size })
      }
      while (live.length > 0) freeOne()
      expect(heap.allocate(memory.buffer.byteLength)).toBe(START)
    })
  })

  test('reuses neighbouring gaps as one', () => {
    const heap = new Heap(new WebAssembly.Memory({ initial: 1 }), START)
    const [first, second, third] = times(4, () => heap.allocate(64))
    for (const address of [first, third, second]) heap.free(address, 64)
    expect(heap.allocate(192)).toBe(first)
  })

  test('forgets ranges and gaps when cleared', () => {
    const heap = new Heap(new WebAssembly.Memory({ initial: 1 }), START)
    heap.free(times(3, () => heap.allocate(64))[1], 64)
    heap.clear()
    expect(times(3, () => heap.allocate(64))).toEqual([START, START + 64, START + 128])
  })

  test.each([
    ['more than the memory can grow to', 1 << 20],
    ['more than 32 bits can address', 2 ** 32],
  ])('refuses %s, and stays usable', (_, size) => {
    const heap = new Heap(new WebAssembly.Memory({ initial: 1, maximum: 2 }), START)
    expect(() => heap.allocate(size)).toThrow(LimitExceededError)
    expect(heap.allocate(64)).toBe(START)
  })
})

describe('Workspace', () => {
  test('regions keep their bytes as they grow, whatever is written to the slack of others', async () => {
    const workspace = await Workspace.acquire()
    forSeeds(30, random => {
      workspace.heap.clear()
      const held = times(5, () => ({ region: workspace.region(), bytes: Buffer.alloc(0) }))
      for (let step = 0; step < 40; step++) {
        const one = random.pick(held)
        const [kept, added] = [random.pick([0, one.bytes.length, one.bytes.length]), random.bytes(random.size(30_000))]
        const address = one.region.reserve(kept + added.length, kept)
        one.bytes = Buffer.concat([one.bytes.subarray(0, kept), added])
        workspace.bytes.set(added, address + kept)
        workspace.bytes.fill(0xee, address + one.bytes.length, address + one.bytes.length + 64)
        expect(
          held.every(({ region, bytes }) => bytes.equals(workspace.copyOut(Uint8Array, region.address, bytes.length))),
        ).toBe(true)
      }
    })
  })

  test("the heap starts past the kernels' own tables", async () => {
    const workspace = await Workspace.acquire()
    const { kernels } = workspace
    const source = workspace.region().loadArray(Buffer.from('123456789'))
    kernels.crc32(source, 9)
    workspace.bytes.fill(0xff, kernels.heapStart())
    workspace.bytes.set(Buffer.from('123456789'), source)
    expect(source).toBeGreaterThanOrEqual(kernels.heapStart())
    expect(kernels.crc32(source, 9)).toBe(0xcbf43926 | 0)
  })
})
