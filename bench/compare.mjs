import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { sameAnswer } from './digest.mjs'

async function start(contender, workload) {
  const child = fork(join(import.meta.dirname, 'measure.mjs'), [JSON.stringify({ contender, workload })], {
    execArgv: ['--max-old-space-size=8192'],
    env: { ...process.env, POLARS_MAX_THREADS: workload.threads },
  })
  child.on('exit', code => {
    if (code !== 0) throw new Error(`${contender} failed on "${workload.name}"`)
  })
  await once(child, 'message')
  const ask = async request => child.send(request) && (await once(child, 'message'))[0]
  return { contender, ask, stop: () => child.disconnect(), ms: Number.POSITIVE_INFINITY }
}

/** Each contender's best time and peak memory. They take turns, so that a noisy spell slows them all alike. */
export async function compare(contenders, workload, { turns, checks, meter }) {
  const players = []
  for (const contender of contenders) players.push(await start(contender, workload))
  for (let turn = 0; turn < turns; turn++) {
    for (const player of players) {
      const { ms, ...figures } = await player.ask('time')
      Object.assign(player, figures, { ms: Math.min(ms, player.ms) })
    }
  }
  if (meter) for (const player of players) player.traffic = await meter(() => player.ask('once'))
  let expected
  for (const { contender, ask, stop } of players) {
    const answer = checks ? await ask('answer') : {}
    stop()
    expected ??= answer
    if (sameAnswer(answer, expected)) continue
    throw new Error(`${contender} gives another answer to "${workload.name}":\n${JSON.stringify([expected, answer])}`)
  }
  return players
}
