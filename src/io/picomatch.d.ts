declare module 'picomatch' {
  interface Picomatch {
    (glob: string, options: { posix: boolean; windows: boolean; nonegate: boolean }): (path: string) => boolean
    scan(pattern: string, options: { nonegate: boolean }): { isGlob: boolean }
  }
  const picomatch: Picomatch
  export default picomatch
}
