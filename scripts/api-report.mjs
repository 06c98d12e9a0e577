// Writes api-report.md from the built declarations, or with --check fails if that would change it.
// Either way it fails where an export, or a member that users can reach, has no doc comment.
import { spawnSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, posix, relative, resolve } from 'node:path'
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor'

const REPORT = 'api-report.md'
const PREFACE = `# API report

All that users can depend on. \`npm run api\` writes this file, and \`npm run test:api\` fails if it is out of date.
A suffix such as \`_2\` only tells two declarations of one name apart.`

/** These copy Parquet's Thrift definitions field for field, so a comment on each structure is enough. */
const THRIFT_MIRRORS = ['src/format/metadata.ts', 'src/compat/parquetjs/thrift-types.ts']

const ENTRIES = Object.entries(JSON.parse(readFileSync('package.json', 'utf8')).exports)
  .filter(([, target]) => target.types)
  .map(([subpath, { types }]) => ({ specifier: posix.join('marquet', subpath), types }))
const namespaceOf = specifier => specifier.replace(/\W/g, '_')

/** API Extractor takes one entry point. With each of ours as a namespace of that, a type that they share appears once. */
function extract(folder) {
  const entry = resolve('dist/types/every-entry-point.d.ts')
  const lines = ENTRIES.map(({ specifier, types }) => {
    const path = posix.relative('dist/types', types).replace(/\.d\.ts$/, '.js')
    return `import * as ${namespaceOf(specifier)} from './${path}'\nexport { ${namespaceOf(specifier)} }\n`
  })
  // Without `skipLibCheck`, a public declaration that names a stripped, internal one is an error rather than `any`.
  const compilerOptions = { strict: true, target: 'es2023', module: 'nodenext', types: ['node'] }
  const config = { enabled: true, reportFileName: 'all', reportFolder: folder, reportTempFolder: folder }
  const messages = []
  writeFileSync(entry, lines.join(''))
  try {
    const configObject = {
      projectFolder: resolve('.'),
      mainEntryPointFilePath: entry,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { compilerOptions, files: [entry] } },
      apiReport: { ...config, includeForgottenExports: true },
    }
    Extractor.invoke(ExtractorConfig.prepare({ configObject, packageJsonFullPath: resolve('package.json') }), {
      localBuild: true,
      messageCallback: message => messages.push(Object.assign(message, { handled: true })),
    })
  } finally {
    rmSync(entry)
  }
  return { text: readFileSync(join(folder, 'all.api.md'), 'utf8'), messages }
}

/** Takes the namespaces out as lists, and drops the remarks on release tags and comments. */
function arrange(text) {
  const exported = new Map()
  const declarations = /```ts\n(.*)```/s
    .exec(text)[1]
    .replace(/declare namespace (\w+) \{\s*export \{([^}]*)\}\s*\}\s*export \{ \1 \}\n/g, (_, namespace, names) => {
      exported.set(namespace, names.trim().split(/,\s*/).sort())
      return ''
    })
    .replace(/^ *\/\/.*\n/gm, '')
    .replace(/\n{3,}/g, '\n\n')
  const lists = ENTRIES.map(({ specifier }) => {
    const names = exported.get(namespaceOf(specifier))
    return `## ${specifier}\n\n${names.map(name => `- \`${name}\`${isValue(specifier, name) ? '' : ' (type)'}`).join('\n')}`
  })
  const report = [PREFACE, ...lists, '## Declarations', `\`\`\`ts\n${declarations.trim()}\n\`\`\`\n`].join('\n\n')
  return { report, exported: new Set([...exported.values()].flat().map(name => name.replace(/_\d+ as .*| as .*/, ''))) }
}

/** A class that is exported only as a type looks like any other in the declarations. */
const modules = new Map()
for (const { specifier } of ENTRIES) modules.set(specifier, await import(specifier))
const isValue = (specifier, name) => name.split(' as ').at(-1) in modules.get(specifier)

function faultsOf({ category, messageId, text, sourceFilePath = '', sourceFileLine }, exported) {
  const file = relative('.', sourceFilePath).replace(/^dist\/types\/(.*)\.d\.ts$/, 'src/$1.ts')
  if (category === 'Compiler') return file.startsWith('node_modules') ? [] : [`${file}: ${text}`]
  if (messageId !== 'ae-undocumented') return []
  const name = /"(.*)"/.exec(text)[1]
  const line = readFileSync(sourceFilePath, 'utf8').split('\n')[sourceFileLine - 1]
  const isExempt = line.startsWith(' ')
    ? THRIFT_MIRRORS.includes(file) || (file === 'src/base/errors.ts' && /^ *readonly (code|name) = /.test(line))
    : !exported.has(name) && !(THRIFT_MIRRORS.includes(file) && line.includes('interface '))
  return isExempt ? [] : [`${file}: no doc comment on ${line.trim()}`]
}

const folder = mkdtempSync(join(tmpdir(), 'marquet-api-'))
try {
  const { text, messages } = extract(folder)
  const { report, exported } = arrange(text)
  const faults = messages.flatMap(message => faultsOf(message, exported))
  if (!process.argv.includes('--check')) writeFileSync(REPORT, report)
  else if (readFileSync(REPORT, 'utf8') !== report) {
    spawnSync('diff', ['-u', REPORT, '-'], { input: report, stdio: ['pipe', 'inherit', 'inherit'] })
    faults.push(`The public API differs from ${REPORT}. If that is meant, run \`npm run api\` and commit the result.`)
  }
  console.log(faults.join('\n') || `The public API is documented, and is that of ${REPORT}.`)
  process.exitCode = faults.length > 0 ? 1 : 0
} finally {
  rmSync(folder, { recursive: true, force: true })
}
