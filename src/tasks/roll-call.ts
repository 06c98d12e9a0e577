import { InvalidArgumentError } from '../base/errors.js'
import type { StoredPartial } from '../scan/portable/format.js'

const ofDifferentPlans = (one: string, other: string): InvalidArgumentError =>
  new InvalidArgumentError(`tasks ${one} and ${other} are of different plans`)

/** Makes sure that each task of one plan counts once, since any other sum would look as good as the right one. */
export class RollCall {
  readonly #byPosition = new Map<number, Pick<StoredPartial, 'id' | 'follows'>>()
  #lastId: string | undefined

  /** False if the task has been counted already. */
  admit({ id, follows, isLast }: StoredPartial): boolean {
    const position = Number.parseInt(id, 10)
    const known = this.#byPosition.get(position)?.id
    if (known === id) return false
    const rival = known ?? (isLast ? this.#lastId : undefined)
    if (rival !== undefined) throw ofDifferentPlans(rival, id)
    this.#byPosition.set(position, { id, follows })
    if (isLast) this.#lastId = id
    return true
  }

  checkComplete(): void {
    const advice = "an aggregate needs those of all its plan's tasks"
    const lastId = this.#lastId
    if (lastId === undefined) throw new InvalidArgumentError(`the last task's partial is missing; ${advice}`)
    const count = Number.parseInt(lastId, 10) + 1
    for (const [position, { id, follows }] of this.#byPosition) {
      if (position >= count) throw ofDifferentPlans(lastId, id)
      const previous = this.#byPosition.get(position - 1)
      if (previous && previous.id !== follows) throw ofDifferentPlans(previous.id, id)
    }
    const missing = count - this.#byPosition.size
    if (missing === 0) return
    let first = 0
    while (this.#byPosition.has(first)) first++
    const which = `the first is that of the task whose id starts with "${first}-"`
    throw new InvalidArgumentError(`partials are missing for ${missing} of ${count} tasks (${which}); ${advice}`)
  }
}
