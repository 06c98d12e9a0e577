// A preload that provokes Node's deadlock: V8 is still compiling in the background, and must allocate there, while the heap
// is past its limit. `COMPILE_AT` says when: as the command writes its `output`, or as it compiles its `kernels`.

const natives = body => new Function('f', body)
const prepare = natives('%PrepareFunctionForOptimization(f)')
const optimize = natives("%OptimizeFunctionOnNextCall(f, 'concurrent')")

function startCompiling() {
  for (let job = 0; job < 4; job++) {
    // The compiler joins these strings itself, on the heap.
    const sums = Array.from({ length: 1000 }, (_, i) => `f += (text + '${i}').length`)
    const hot = natives(`const text = '${'a'.repeat(100)}${job}'; ${sums.join(';')}; return f`)
    prepare(hot)
    hot(1)
    optimize(hot)
    hot(2)
  }
  // Memory outside the heap counts towards the limit, and this much of it starts no collection.
  globalThis.ballast = new ArrayBuffer(20 << 20)
}

const [owner, name] = process.env.COMPILE_AT === 'kernels' ? [WebAssembly, 'compile'] : [process.stdout, 'write']
const original = owner[name]
owner[name] = (...args) => {
  owner[name] = original
  startCompiling()
  return owner[name](...args)
}
