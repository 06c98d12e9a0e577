import picomatch from 'picomatch'
import { fixedParts } from '../folder-rules.js'

export interface Glob {
  /** The folder before the pattern: empty, or with a slash at its end. */
  readonly root: string
  /** What every key that matches starts with. */
  readonly prefix: string
  /** Whether it matches only names directly in the root. */
  readonly isShallow: boolean
  /** Whether a folder that matches stands for its files. After a last `**`, they match by themselves. */
  readonly takesFolders: boolean
  /** Takes a path below the root. */
  matches(path: string): boolean
}

/** Undefined if the path has no pattern. The dialect is that of local globs, on any system. */
export function parseGlob(path: string): Glob | undefined {
  const parts = path.replace(/\/$/, '').split('/')
  const fixed = fixedParts(parts, part => picomatch.scan(part, { nonegate: true }).isGlob)
  if (fixed < 0) return undefined
  const root = [...parts.slice(0, fixed), ''].join('/')
  const pattern = parts.slice(fixed).join('/')
  return {
    root,
    prefix: root + pattern.split(/[*?[{(\\|!+@"]/, 1)[0],
    isShallow: !/\/|\*\*/.test(pattern),
    takesFolders: parts.at(-1) !== '**',
    matches: picomatch(pattern, { posix: true, windows: false, nonegate: true }),
  }
}
