import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** Runs Node with its output on a pipe. The answer is the number of lines. */
export async function runNode(args, digest) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
  let lines = 0
  child.stdout.on('data', chunk => {
    if (digest) for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++
  })
  const [code] = await once(child, 'close')
  if (code !== 0) throw new Error(`node ${args.join(' ')} exited with ${code}`)
  digest?.add('lines', [lines])
}
