// Builds the viewer as one file, which needs no server and whose policy lets nothing else run.
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'

const hashOf = text => `'sha256-${createHash('sha256').update(text).digest('base64')}'`

async function bundle(entry, options) {
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, minify: true, write: false, ...options })
  return outputFiles[0].text
}

/** The viewer writes single files with Snappy. The other encoders, which load lazily, would be half of the page. */
const UNUSED = /src.(iceberg.write.index|write.(compress.(zstd-wasm|brotli-wasm|gzip-fflate)|partitioned.folder))\.ts$/

const viewerParts = {
  name: 'viewer-parts',
  setup({ onLoad }) {
    onLoad({ filter: UNUSED }, () => ({ contents: "throw new Error('The viewer is built without this writer.')" }))
    // The library cannot count on a Blob being on disk wherever its browser build runs. The page can.
    onLoad({ filter: /src.scan.order.spill\.browser\.ts$/ }, () => ({
      contents: "export { openSpillFile } from './blobs.ts'",
      resolveDir: 'viewer/save',
    }))
  },
}

export async function buildViewer(forBrowsers) {
  const script = await bundle('viewer/main.ts', {
    ...forBrowsers,
    plugins: [...forBrowsers.plugins, viewerParts],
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
