// Bundles the package into a few deliberate files. An application's bundler keeps each of them whole, so they are what a
// page downloads; left to itself, a bundler makes a file of each set of modules that the same lazy imports share.
import { existsSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { build } from 'rolldown'

const HTTP = ['src/io/remote/http-store.ts', 'src/scan/execute/prefetch.ts']
/** A module goes to the first part whose roots import it statically. What is in no part is split as usual. */
const PARTS = {
  // A command that only reads a footer need not compile the engine.
  node: { open: ['src/index.ts'], engine: ['src/scan/run.ts', 'src/scan/plan/probe.ts'], http: HTTP },
  // A page goes on to scan, and should not wait for a second download.
  browser: { reader: ['src/dataset/dataset.ts', 'src/scan/run.ts'], http: HTTP },
}
/** What the writer has in common with a part is a file apart, so that a page which only writes loads no reader. */
const WRITER = ['src/write/index.ts']
/** So are portable tasks and expressions, which the index exports but few commands use. The index would bring them in. */
const isApart = id =>
  dirname(id) === resolve('src/tasks') || id.startsWith(resolve('src/compute')) || id === resolve('src/index.ts')
/** Node loads all that the index imports, and each file costs it time, so what `expr` needs is one. */
const EXPR = { name: 'expr', test: id => id === resolve('src/compute/expr.ts') }
/** The writer shares these few lines with parts that load on demand. A page pays more for a file of each than they weigh. */
const HELPERS = {
  name: 'helpers',
  test: /src.(io.sink|scan.lineage|format.bloom-header|vector.(categories|sparse|wide-integers))\.ts$/,
}

function groupsOfParts(parts) {
  const reached = new Map()
  function reachOf(roots, context) {
    if (!reached.has(roots)) {
      const ids = new Set(roots.map(root => resolve(root)))
      for (const id of ids) for (const imported of context.getModuleInfo(id).importedIds) ids.add(imported)
      reached.set(roots, ids)
    }
    return reached.get(roots)
  }
  const group = (name, ...rootLists) => ({
    debugName: name,
    name: (id, context) => (!isApart(id) && rootLists.every(roots => reachOf(roots, context).has(id)) ? name : null),
  })
  return Object.entries(parts).flatMap(([name, roots]) => [group(`${name}-common`, roots, WRITER), group(name, roots)])
}

/** The `x.browser.ts` that stands in for an import of `x.js`, if there is one. */
export function browserVariant(folder, specifier) {
  const variant = join(folder, specifier.replace(/\.js$/, '.browser.ts'))
  return /^\..*\.js$/.test(specifier) && existsSync(variant) ? variant : undefined
}

export const browserVariants = {
  name: 'browser-variants',
  resolveId: (specifier, importer) => importer && browserVariant(dirname(importer), specifier),
}

/** Gives `code` with `text` put in at each position that `positionIn` gives for a node of its syntax tree. */
function insert(text, code, tree, positionIn) {
  const cuts = [0]
  function visit(node) {
    const position = positionIn(node)
    if (position) cuts.push(position)
    for (const child of Object.values(node)) if (child && typeof child === 'object') visit(child)
  }
  visit(tree)
  cuts.sort((a, b) => a - b)
  return cuts.map((start, i) => code.slice(start, cuts[i + 1])).join(text)
}

/** Has each `import('…')` of a lazy part fail with a `LoadError`, so that no caller has to remember to. */
const guardedImports = {
  name: 'guarded-imports',
  transform: {
    filter: { id: /\.ts$/, code: /\bimport\(/ },
    handler(code) {
      const endOfImport = ({ type, source, end }) => type === 'ImportExpression' && source.type === 'Literal' && end
      const guarded = insert('.catch(failToLoad)', code, this.parse(code, { lang: 'ts' }), endOfImport)
      if (guarded === code) return null
      return `${guarded}\nimport { failToLoad } from ${JSON.stringify(resolve('src/base/errors.ts'))}`
    },
  },
}

/** Where an object literal's first spread starts, if more follows it. */
function leadingSpread(node) {
  const [first, second] = node.type === 'ObjectExpression' ? node.properties : []
  return first?.type === 'SpreadElement' && second && first.start
}

/**
 * In Node 20, each object that `{ ...a, b }` makes has a hidden class of its own if `a` lacks `b`. Code that reads such
 * objects misses every cache, and is deoptimised again and again. `{ ...null, ...a, b }` means the same, and is spared.
 */
const sharedShapes = {
  name: 'shared-shapes',
  generateBundle(_, files) {
    for (const chunk of Object.values(files).filter(({ type }) => type === 'chunk'))
      chunk.code = insert('...null, ', chunk.code, this.parse(chunk.code), leadingSpread)
  },
}

/**
 * esbuild has a page load each file that the index imports, if anything uses that file, even a lazy import that never runs.
 * So the index takes all but the reader through files of aliases, which are dropped unless the application imports one.
 */
const exportsByAlias = {
  name: 'exports-by-alias',
  generateBundle(_, { 'index.js': index }) {
    for (const { type, source, specifiers } of this.parse(index.code).body) {
      if (type !== 'ImportDeclaration' || source.value.startsWith('./reader')) continue
      const fileName = source.value.replace('./', 'alias-')
      const aliases = specifiers.map(({ imported: { name } }) => `export const ${name} = part.${name};\n`)
      this.emitFile({ type: 'asset', fileName, source: `import * as part from ${source.raw};\n${aliases.join('')}` })
      index.code = index.code.replace(source.raw, `"./${fileName}"`)
    }
  },
}

/**
 * Vite warns where an application imports one file both lazily and not, as one that uses SQL does with our functions. So a
 * lazy import of a file that is also imported statically, or of a dependency, goes through a file that only re-exports it.
 */
const lazyFacades = {
  name: 'lazy-facades',
  generateBundle(_, files) {
    const chunks = Object.values(files).filter(({ type }) => type === 'chunk')
    const shared = new Set(chunks.flatMap(chunk => [...chunk.imports, chunk.isEntry && chunk.fileName]))
    const facades = new Map()
    for (const chunk of chunks)
      chunk.code = chunk.code.replace(/\bimport\("([^"]+)"\)/g, (call, specifier) => {
        if (specifier.startsWith('./') && !shared.has(specifier.slice(2))) return call
        const fileName = `lazy-${basename(specifier, '.js')}.js`
        facades.set(fileName, `export * from "${specifier}";\n`)
        return `import("./${fileName}")`
      })
    for (const [fileName, source] of facades) this.emitFile({ type: 'asset', fileName, source })
  },
}

/** Rolldown finds shorter forms than esbuild does. Names and lines stay, for the application's own minifier to take. */
const COMPRESSED = { compress: { target: 'es2022' }, mangle: false, codegen: { removeWhitespace: false } }

export function optionsOf(input, dir, platform) {
  const isForBrowsers = platform === 'browser'
  return {
    input,
    platform,
    // Dependencies stay outside.
    external: (specifier, importer) => Boolean(importer) && !specifier.startsWith('.') && !isAbsolute(specifier),
    plugins: [guardedImports, ...(isForBrowsers ? [browserVariants, exportsByAlias, lazyFacades] : [sharedShapes])],
    transform: { target: isForBrowsers ? 'es2022' : 'node20' },
    preserveEntrySignatures: 'strict',
    checks: { ineffectiveDynamicImport: !isForBrowsers },
    output: {
      dir,
      // An application's bundler adds hashes of its own, and each name is text that a page downloads.
      chunkFileNames: isForBrowsers ? '[name].js' : '[name]-[hash].js',
      minify: isForBrowsers ? COMPRESSED : 'dce-only',
      comments: { jsdoc: false },
      codeSplitting: { groups: [...groupsOfParts(PARTS[platform]), isForBrowsers ? HELPERS : EXPR] },
    },
  }
}

export const bundle = (input, dir, platform) => build(optionsOf(input, dir, platform))
