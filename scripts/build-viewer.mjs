// Builds the viewer as one file, which needs no server and whose policy lets nothing else run.
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'

const hashOf = text => `'sha256-${createHash('sha256').update(text).digest('base64')}'`

async function bundle(entry, options) {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, minify: true, write: false, ...options })
  return outputFiles[0].text
}

/** The viewer only reads. Iceberg's lazy import of its writer would otherwise bring in encoders that are half of the page. */
const withoutWriter = {
  name: 'without-writer',
  setup({ onLoad }) {
    const contents = "throw new Error('The viewer is built without the writer of tables.')"
    onLoad({ filter: /src.iceberg.write.index\.ts$/ }, () => ({ contents }))
  },
}

export async function buildViewer(forBrowsers) {
  const script = await bundle('viewer/main.ts', {
    ...forBrowsers,
    plugins: [...forBrowsers.plugins, withoutWriter],
    format: 'iife',
  })
  const style = await bundle('viewer/styles/index.css')
  if (/<\/script|<!--/i.test(script)) throw new Error("The viewer's script holds text that would end its element.")
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)} 'wasm-unsafe-eval'`,
    `style-src ${hashOf(style)}`,
    'worker-src blob:',
    'connect-src http: https:',
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ')
  const parts = {
    policy: `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    style: `<style>${style}</style>`,
    script: `<script>${script}</script>`,
  }
  const page = readFileSync('viewer/index.html', 'utf8').replace(/<!-- (\w+) -->/g, (_, name) => parts[name])
  mkdirSync('dist/viewer', { recursive: true })
  writeFileSync('dist/viewer/index.html', page)
}
