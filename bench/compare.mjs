import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { sameAnswer } from './digest.mjs'

/** A quick job is repeated within its turn, for this long. */
const TURN_MS = 200

/** Some contenders, each in a process of its own. */
export class Contest {
  #players

  constructor(players) {
    this.#players = players
  }

  static async start(contenders, threads) {
    const players = []
    for (const contender of contenders) {
      const child = fork(join(import.meta.dirname, 'measure.mjs'), [contender], {
        execArgv: ['--max-old-space-size=8192'],
        env: { ...process.env, POLARS_MAX_THREADS: threads },
      })
      child.on('exit', code => {
        if (code !== 0) throw new Error(`${contender} failed`)
      })
      await once(child, 'message')
      players.push({ contender, child })
    }
    return new Contest(players)
  }

  /** Each contender's best time and peak memory. They take turns, so that a noisy spell slows them all alike. */
  async run(workload, { turns, checks, meter, turnMs = TURN_MS }) {
    const ask = async ({ child }, request) =>
      child.send({ request, workload, turnMs }) && (await once(child, 'message'))[0]
    const players = this.#players.map(player => ({ ...player, ms: Number.POSITIVE_INFINITY }))
    for (let turn = 0; turn < turns; turn++) {
      for (const player of players) {
        const { ms, ...figures } = await ask(player, 'time')
        Object.assign(player, figures, { ms: Math.min(ms, player.ms) })
      }
    }
    if (meter) for (const player of players) player.traffic = await meter(() => ask(player, 'once'))
    const answers = checks ? await Promise.all(players.map(player => ask(player, 'answer'))) : []
    const wrong = answers.findIndex(answer => !sameAnswer(answer, answers[0]))
    if (wrong < 0) return players
    const both = JSON.stringify([answers[0], answers[wrong]])
    throw new Error(`${players[wrong].contender} gives another answer to "${workload.name}":\n${both}`)
  }

  stop() {
    for (const { child } of this.#players) child.disconnect()
  }
}

/** Runs one workload in new processes, so that the peak memory is its own. */
export async function compare(contenders, workload, settings) {
  const contest = await Contest.start(contenders, workload.threads)
  const players = await contest.run(workload, settings)
  contest.stop()
  return players
}
