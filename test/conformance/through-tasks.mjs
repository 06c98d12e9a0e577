// Stands in for the command under the conformance runner, and answers `cat` and `agg` by `marquet plan | marquet run`.
// For `sql`, the library plans the query.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { MarquetError } from '../../dist/index.js'
import { query } from '../../dist/sql.js'

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
const KEY_FLAGS = ['--footer-key', '--column-key', '--key-file', '--aad-prefix']

function marquet(args, options) {
  const { status, stdout } = spawnSync(process.execPath, [CLI, ...args], { maxBuffer: 1 << 28, ...options })
  if (status !== 0) process.exit(status ?? 70)
  return stdout
}

/** Undefined for a full sort, the one query that tasks cannot run. */
async function planOfSql(text, targetBytes) {
  let tasks = ''
  try {
    for await (const task of (await query(text)).plan({ targetBytes })) tasks += `${JSON.stringify(task)}\n`
  } catch (error) {
    if (!(error instanceof MarquetError)) throw error
    if (error.message.startsWith('a full sort')) return undefined
    console.error(`marquet: ${error.message}`)
    process.exit(2)
  }
  return tasks
}

const [command, ...given] = process.argv.slice(2)
const output = given.slice(given.lastIndexOf('--format'))
const args = given.slice(0, -output.length)
// A task for each row group, except where the case counts the files and bytes that are read.
const targetBytes = output.includes('--stats') ? undefined : 1

let input
if (command === 'sql') {
  input = await planOfSql(args[0], targetBytes)
} else if (command === 'cat' || command === 'agg') {
  const size = targetBytes ? ['--target-bytes', String(targetBytes)] : []
  input = marquet(['plan', ...args, ...size], { stdio: ['ignore', 'pipe', 'inherit'] })
}
if (input === undefined) {
  marquet([command, ...given], { stdio: 'inherit' })
} else {
  const keys = args.flatMap((arg, i) => (KEY_FLAGS.includes(arg) ? [arg, args[i + 1]] : []))
  marquet(['run', ...keys, ...output], { input, stdio: ['pipe', 'inherit', 'inherit'] })
}
