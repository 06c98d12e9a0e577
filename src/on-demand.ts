// Code for the types that few files have, and for the options that few scans give. Whoever needs some awaits
// its `load`, and may then use `loaded` without waiting.

import { type Lazy, lazy } from './base/lazy.js'

export const variants: Lazy<typeof import('./variant/read.js')> = lazy(() => import('./variant/read.js'))

export const geometries: Lazy<typeof import('./geo/vectors.js')> = lazy(() => import('./geo/vectors.js'))

export const optIn: Lazy<typeof import('./vector/opt-in.js')> = lazy(() => import('./vector/opt-in.js'))
