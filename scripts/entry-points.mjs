// The package's entry points. `exports` in package.json is the one list of them, and the scripts read it from here.
import { readFileSync } from 'node:fs'
import { posix } from 'node:path'

const { exports } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))

/** For `marquet/compat/parquetjs`, `name` is `parquetjs`, as in `dist/`, and `source` is `src/compat/parquetjs/index.ts`. */
export const ENTRY_POINTS = Object.entries(exports)
  .filter(([, target]) => target.types)
  .map(([subpath, target]) => ({
    specifier: posix.join('marquet', subpath),
    name: subpath === '.' ? 'index' : posix.basename(subpath),
    source: posix.join('src', subpath, 'index.ts'),
    isForBrowsers: 'browser' in target,
  }))
