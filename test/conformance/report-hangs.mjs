// A preload for the conformance runner, which kills a command after 30 seconds and drops what it printed. Shortly before
// that, this logs the command's output and a gdb backtrace of all its threads. The command itself runs unchanged.
import { spawnSync } from 'node:child_process'
import { subscribe } from 'node:diagnostics_channel'

const REPORT_AFTER_MS = Number(process.env.REPORT_AFTER_MS ?? 25_000)
const SHOWN_CHARACTERS = 20_000

function outputOf(program, args) {
  const { stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8', timeout: 60_000 })
  return error ? `${program} failed: ${error.message}` : stdout + stderr
}

/** A stand-in for the command has children of its own. */
const withDescendants = pid => [
  pid,
  ...(outputOf('pgrep', ['-P', pid]).match(/^\d+$/gm) ?? []).flatMap(withDescendants),
]

/** It blocks, so that the runner cannot kill the command meanwhile. */
function report(child, printed) {
  console.log(`HANG ${child.spawnargs.join(' ')}`)
  for (const [name, text] of Object.entries(printed))
    console.log(`--- ${name}, ${text.length} characters\n${text.slice(-SHOWN_CHARACTERS)}`)
  for (const pid of withDescendants(String(child.pid)))
    console.log(`--- process ${pid}\n${outputOf('gdb', ['-nx', '-batch', '-p', pid, '-ex', 'thread apply all bt'])}`)
}

subscribe('child_process', ({ process: child }) =>
  child.once('spawn', () => {
    const printed = { stdout: '', stderr: '' }
    for (const name of Object.keys(printed)) child[name]?.on('data', chunk => (printed[name] += chunk))
    const timer = setTimeout(report, REPORT_AFTER_MS, child, printed)
    child.once('exit', () => clearTimeout(timer))
  }),
)
