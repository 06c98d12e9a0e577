import { runNode } from '../child.mjs'

export const isSingleThreaded = true

export const start = () => runNode(['-e', ''])
