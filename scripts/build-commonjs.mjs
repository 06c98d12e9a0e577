// Builds what `require` loads where it cannot load an ES module: in Jest, or with --no-experimental-require-module.
//
// A process holds one copy of the code, so its classes and its pool of workers are one. `exports` in package.json sees to it:
//   module, module-sync  Bundlers, and Node with require(esm), take the ES modules for `import` and `require` alike.
//   node-addons          Only runtimes set this, and no bundler. Their `import` takes a wrapper of the CommonJS build.
// Workers are real threads even under Jest, so both builds start the same ES module.
import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { build } from 'rolldown'
import { optionsOf } from './bundle.mjs'

const SANDBOX = resolve('src/base/sandbox.ts')
const WEB_APIS =
  'AbortController AbortSignal crypto fetch Headers ReadableStream Request Response structuredClone WritableStream'
/** It uses those APIs too, so it is built in. */
const SIGNER = 'aws4fetch'

/** Has each `instanceof` of a built-in class match that class in the sandbox and outside it. */
const acrossRealms = {
  name: 'across-realms',
  transform: {
    filter: { code: 'instanceof' },
    handler: code =>
      code.replace(/\binstanceof ([A-Z]\w*)\b/g, (all, name) =>
        name in globalThis ? `instanceof inEitherRealm(${name}, '${name}')` : all,
      ),
  },
}

/** Every entry point readies the sandbox before it loads a dependency. */
const sandboxFirst = {
  name: 'sandbox-first',
  resolveId: { filter: { id: /\/sandbox\.ts$/ }, handler: id => ({ id, moduleSideEffects: true }) },
  transform: {
    filter: { id: /index\.ts$/ },
    handler(code, id) {
      return this.getModuleInfo(id).isEntry ? `import ${JSON.stringify(SANDBOX)};${code}` : null
    },
  },
}

function wrapperOf({ name, exports }) {
  const named = exports.filter(exported => exported !== 'default')
  const lines = [`import entry from './${name}.cjs'`, `export const { ${named.join(', ')} } = entry`]
  if (exports.includes('default')) lines.push('export default entry.default')
  return `${lines.join('\n')}\n`
}

export async function buildCommonJs(input) {
  const options = optionsOf(input, 'dist', 'node')
  const { output } = await build({
    ...options,
    external: (specifier, importer) => specifier !== SIGNER && options.external(specifier, importer),
    plugins: [...options.plugins, acrossRealms, sandboxFirst],
    transform: {
      ...options.transform,
      define: Object.fromEntries(
        WEB_APIS.split(' ').flatMap(name => [name, `globalThis.${name}`].map(use => [use, `webOfNode.${name}`])),
      ),
      inject: { webOfNode: [SANDBOX, 'web'], inEitherRealm: [SANDBOX, 'inEitherRealm'] },
    },
    output: {
      ...options.output,
      format: 'cjs',
      strict: true,
      exports: 'named',
      // Jest's sandbox has no `import()`.
      dynamicImportInCjs: false,
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      comments: false,
      // It is a second copy of the code. Lines and the names of functions stay, for stack traces.
      minify: { compress: false, mangle: { keepNames: true }, codegen: { removeWhitespace: false } },
    },
  })
  for (const chunk of output) if (chunk.isEntry) writeFileSync(`dist/${chunk.name}.wrapper.js`, wrapperOf(chunk))
}
