// Writes docs/reference/api/ from the doc comments, a page for each entry point. It needs the build's generated sources.
// It fails where an export, or a member that users can reach, has no doc comment, or where a `{@link}` leads nowhere.
//
//   --check       writes nothing, and fails if a page is out of date
//   --out FOLDER  writes the pages there, for a preview
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { Application, Converter, LiteralType, ReflectionKind, TypeScript, UnionType } from 'typedoc'
import { ENTRY_POINTS } from '../entry-points.mjs'
import { Pages, WRITTEN } from './pages.mjs'

const options = { check: { type: 'boolean' }, out: { type: 'string', default: 'docs/reference/api' } }
const { check, out } = parseArgs({ options }).values

const typedoc = await Application.bootstrapWithPlugins({
  entryPoints: ENTRY_POINTS.map(({ source }) => source),
  alwaysCreateEntryPointModule: true,
  // The plugin adds the types that exports are made of, such as the options of each store.
  plugin: [fileURLToPath(import.meta.resolve('typedoc-plugin-missing-exports'))],
  placeInternalsInOwningModule: true,
  excludeExternals: true,
  excludeInternal: true,
  excludeProtected: true,
  disableGit: true,
  sourceLinkTemplate: '{path}',
  displayBasePath: '.',
  skipErrorChecking: true,
  sort: ['source-order'],
  readme: 'none',
  logLevel: 'Error',
})
// The plugin listens to this event too, with a lower priority. What is there before it runs is what users can import.
let exported
const noteExports = ({ project }) => (exported = new Set(project.children.flatMap(module => module.children)))
typedoc.converter.on(Converter.EVENT_RESOLVE_BEGIN, noteExports, Number.MAX_SAFE_INTEGER)
// A union such as `(typeof UNITS)[number]` is spelt out, since a reader cannot see the constant.
const literals = new Map()
typedoc.converter.on(Converter.EVENT_CREATE_DECLARATION, (context, reflection) => {
  if (!reflection.kindOf(ReflectionKind.TypeAlias)) return
  const { types } = context.checker.getDeclaredTypeOfSymbol(context.getSymbolFromReflection(reflection))
  if (types?.every(type => type.isStringLiteral())) literals.set(reflection, types)
})
// The compiler expands the aliases in a generic signature, to hundreds of characters. The source's own text is shorter.
const printer = TypeScript.createPrinter({ removeComments: true })
typedoc.converter.on(Converter.EVENT_CREATE_SIGNATURE, (_, signature, declaration) => {
  if (!declaration?.typeParameters || signature.inheritedFrom) return
  const note = (type, node) => {
    if (type && node) WRITTEN.set(type, printer.printNode(TypeScript.EmitHint.Unspecified, node, node.getSourceFile()))
  }
  note(signature.type, declaration.type)
  for (const [i, { type }] of (signature.typeParameters ?? []).entries())
    note(type, declaration.typeParameters[i].constraint)
})
const project = await typedoc.convert()
if (!project) process.exit(1)
for (const [alias, types] of literals)
  if (alias.type.type !== 'union') alias.type = new UnionType(types.map(({ value }) => new LiteralType(value)))

const { texts, faults } = new Pages(project, ENTRY_POINTS, exported).render()
const present = existsSync(out) ? readdirSync(out) : []
if (check) {
  const isCurrent = name => present.includes(name) && readFileSync(join(out, name), 'utf8') === texts.get(name)
  for (const name of new Set([...present, ...texts.keys()]))
    if (!isCurrent(name))
      faults.add(`${join(out, name)} is out of date. Run \`npm run reference\`, and commit the result.`)
} else {
  mkdirSync(out, { recursive: true })
  for (const [name, text] of texts) writeFileSync(join(out, name), text)
}
for (const fault of faults) console.error(fault)
process.exitCode = faults.size > 0 ? 1 : 0
