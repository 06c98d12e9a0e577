import { setImmediate as settled } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { Peekable, runAhead } from '../../src/base/look-ahead.js'
import { collect, range } from '../support/reading.js'

const failure = new Error('no more')

function sourceOf(weights: readonly number[], end?: () => Promise<void>) {
  const made: number[] = []
  async function* items() {
    for (const [id, weight] of weights.entries()) {
      made.push(id)
      yield { id, weight }
    }
    await end?.()
  }
  return { made, items: items() }
}

describe('runAhead', () => {
  it.each([0, 1, 9])('gives %i items in order', async count => {
    const items = await collect(runAhead(sourceOf(range(count).fill(0.3)).items))
    expect(items.map(item => item.id)).toEqual(range(count))
  })

  it.each([1, 2, 6, 10])('keeps %i equal weights under way', async parts => {
    const { made, items } = sourceOf(range(30).fill(1 / parts))
    const ahead = runAhead(items)
    for (let finished = 0; finished < 3; finished++) {
      await ahead.next()
      await settled()
      expect(made).toHaveLength(finished + parts)
    }
  })

  it('gives an item while the next is still awaited', async () => {
    const ahead = runAhead(sourceOf([0.1], () => new Promise(() => {})).items)
    expect((await ahead.next()).value).toMatchObject({ id: 0 })
  })

  it('keeps a failure until its turn', async () => {
    const ahead = runAhead(sourceOf([0.1, 0.1], () => Promise.reject(failure)).items)
    await ahead.next()
    await settled()
    expect((await ahead.next()).value).toMatchObject({ id: 1 })
    await expect(ahead.next()).rejects.toBe(failure)
  })
})

describe('Peekable', () => {
  it('counts what follows without using it up', async () => {
    const items = new Peekable(['a', 'b', 'c'])
    expect([await items.count(2), await items.count(5), await items.next(), await items.count(5)]).toEqual([
      2,
      3,
      'a',
      2,
    ])
    expect([await items.next(), await items.next(), await items.count(1), await items.next()]).toEqual([
      'b',
      'c',
      0,
      undefined,
    ])
  })

  it('looks no further than it is asked to', async () => {
    const { made, items } = sourceOf(range(9))
    expect(await new Peekable(items).count(3)).toBe(3)
    expect(made).toEqual([0, 1, 2])
  })

  it('keeps a failure until its turn', async () => {
    const items = new Peekable(sourceOf([1], () => Promise.reject(failure)).items)
    expect(await items.count(5)).toBe(1)
    expect(await items.next()).toMatchObject({ id: 0 })
    await expect(items.next()).rejects.toBe(failure)
  })

  it("keeps a synchronous iterator's failure until its turn", async () => {
    function* failing() {
      yield 'a'
      throw failure
    }
    const items = new Peekable(failing())
    expect(await items.count(5)).toBe(1)
    expect(await items.next()).toBe('a')
    await expect(items.next()).rejects.toBe(failure)
  })
})
