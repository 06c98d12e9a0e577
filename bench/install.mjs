import { execSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'

const npm = command => execSync(`npm ${command}`, { cwd: import.meta.dirname, stdio: ['ignore', 'ignore', 'inherit'] })

npm('install')
// Polars' binaries run on Node 20 but claim to need 22, so npm leaves them out unless they are asked for by name.
if (!readdirSync(join(import.meta.dirname, 'node_modules')).some(name => name.startsWith('nodejs-polars-'))) {
  const suffix = { linux: '-gnu', win32: '-msvc' }[process.platform] ?? ''
  npm(`install --no-save nodejs-polars-${process.platform}-${process.arch}${suffix}@0.25.2`)
}
