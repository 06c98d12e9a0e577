import { describe, expect, test } from 'vitest'
import { tempFolder } from '../support/temp-folder.js'
import { expectError, outputOf, run } from './marquet.js'
import { HAS_TERMINAL, isInstalled, onTerminal } from './terminal.js'

const folder = tempFolder()
for (const name of ['trips.parquet', 'my keys.json', 'lake/a.parquet']) folder.write(`work/${name}`, '')

/** What is typed before Tab, and the arguments that the command then gets. */
const CASES = [
  ['cou', 'count'],
  ['--no-pager sche', '--no-pager|schema'],
  ['inspect dict', 'inspect|dictionary'],
  ['inspect tri', 'inspect|trips.parquet'],
  ['inspect pages --row-g', 'inspect|pages|--row-group'],
  ['cat tri', 'cat|trips.parquet'],
  ['cat lak\t', 'cat|lake/a.parquet'],
  ['cat trips.parquet --disti', 'cat|trips.parquet|--distinct'],
  ['cat -f cs', 'cat|-f|csv'],
  ['schema --format ty', 'schema|--format|typescript'],
  ['convert --codec=zs', 'convert|--codec=zstd'],
  ['cat --key-file my', 'cat|--key-file|my keys.json'],
  ['cat --limit tri', 'cat|--limit|tri'],
  ['run tri', 'run|tri'],
  ['completion fi', 'completion|fish'],
  ['help prof', 'help|profile'],
]

const SHELLS = [
  { shell: 'bash', start: 'bash --norc', load: 'source ../bash' },
  { shell: 'zsh', start: 'zsh -f', load: 'autoload -U compinit; compinit -uD; source ../zsh' },
  { shell: 'fish', start: 'fish --no-config', load: 'source ../fish' },
]

describe.each(SHELLS)('$shell', ({ shell, start, load }) => {
  test.skipIf(!HAS_TERMINAL || !isInstalled(shell))('completes commands, flags, choices and files', async () => {
    folder.write(shell, await outputOf(['completion', shell]))
    folder.write('bin/marquet', '#!/bin/sh\nIFS="|"; echo "<<$*>>"\n')
    const env = { HOME: folder.path, PATH: `${folder.path}/bin:${process.env.PATH}` }
    const terminal = onTerminal(`chmod +x ../bin/marquet; exec ${start}`, env, `${folder.path}/work`)
    terminal.type(`${load}; marquet ready\n`)
    await terminal.shows(/<<ready>>/)
    for (const [i, [typed]] of CASES.entries()) {
      terminal.type(`marquet ${typed}\t\n`)
      await terminal.shows(new RegExp(`(?:<<[^>]*>>[^<]*){${i + 2}}`))
    }
    terminal.type('exit\n')
    const { screen } = await terminal.ended
    const given = Array.from(screen.matchAll(/<<(.*?)>>/g), ([, args]) => args)
    expect(given).toEqual(['ready', ...CASES.map(([, args]) => args)])
  })
})

test('another shell is wrong usage', async () => {
  expectError(await run(['completion', 'csh']), 2, /bash, zsh, fish/)
})
