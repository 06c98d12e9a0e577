// Code for the types that few files have. Whoever needs one awaits its `load`, and may then use `loaded` without waiting.

import { type Lazy, lazy } from './base/lazy.js'

export const variants: Lazy<typeof import('./variant/read.js')> = lazy(() => import('./variant/read.js'))

export const geometries: Lazy<typeof import('./geo/vectors.js')> = lazy(() => import('./geo/vectors.js'))
