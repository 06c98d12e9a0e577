export const HAS_FILES: boolean = false

export const countCores = (): number => globalThis.navigator?.hardwareConcurrency ?? 1
