import { runNode } from '../child.mjs'

export const start = () => runNode(['-e', ''])
