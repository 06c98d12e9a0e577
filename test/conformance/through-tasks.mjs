// Stands in for the command under the conformance runner, and answers `cat` and `agg` by `marquet plan | marquet run`.
import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url))
const KEY_FLAGS = ['--footer-key', '--column-key', '--key-file', '--aad-prefix']

function marquet(args, options) {
  const { status, stdout } = spawnSync(process.execPath, [CLI, ...args], { maxBuffer: 1 << 28, ...options })
  if (status !== 0) process.exit(status ?? 70)
  return stdout
}

const [command, ...args] = process.argv.slice(2)
if (command === 'cat' || command === 'agg') {
  const output = args.splice(args.lastIndexOf('--format'))
  const keys = args.flatMap((arg, i) => (KEY_FLAGS.includes(arg) ? [arg, args[i + 1]] : []))
  // A task for each row group, except where the case counts the files and bytes that are read.
  const size = output.includes('--stats') ? [] : ['--target-bytes', '1']
  const input = marquet(['plan', ...args, ...size], { stdio: ['ignore', 'pipe', 'inherit'] })
  marquet(['run', ...keys, ...output], { input, stdio: ['pipe', 'inherit', 'inherit'] })
} else {
  marquet([command, ...args], { stdio: 'inherit' })
}
