import { once } from '../base/once.js'
import { EMBEDDED } from './binary.generated.js'
import { compileEmbedded } from './module.js'

/** The builds of `kernels/index.ts` and `kernels/extra.ts`. */
export interface KernelModules {
  readonly core: WebAssembly.Module
  readonly extra: WebAssembly.Module
}

let adopted: KernelModules | undefined

type Compile = () => Promise<WebAssembly.Module>

export const coreKernels: Compile = once(async () => adopted?.core ?? compileEmbedded(EMBEDDED))

export const extraKernels: Compile = once(
  async () => adopted?.extra ?? compileEmbedded((await import('./extra-binary.generated.js')).EMBEDDED),
)

export async function compiledKernels(): Promise<KernelModules> {
  const [core, extra] = await Promise.all([coreKernels(), extraKernels()])
  return { core, extra }
}

/** A worker takes the modules of the thread that started it, and so shares their optimised code. */
export function adoptKernels(modules: KernelModules): void {
  adopted = modules
}
