export type PlainObject = Record<string, unknown>

/** Turns one array for each name into `count` objects. */
export type ObjectBuilder = (columns: readonly ArrayLike<unknown>[], count: number) => PlainObject[]

/** Engines keep an object of many more properties as a hash table, whatever made it. */
const MAX_GENERATED_FIELDS = 1000

/** Assigning to `__proto__` would set the prototype instead. */
export function setOwn(object: PlainObject, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true })
  else object[key] = value
}

function byAssignment(names: readonly string[]): ObjectBuilder {
  return (columns, count) =>
    Array.from({ length: count }, (_, row) => {
      const object: PlainObject = {}
      for (let i = 0; i < names.length; i++) setOwn(object, names[i], columns[i][row])
      return object
    })
}

/** An object literal is about four times as fast as assignments. Names enter the code only as quoted strings. */
function byGeneratedLiteral(names: readonly string[]): ObjectBuilder {
  const key = (name: string): string => (name === '__proto__' ? '["__proto__"]' : JSON.stringify(name))
  const code = `
    const [${names.map((_, i) => `c${i}`)}] = columns
    const objects = new Array(count)
    for (let row = 0; row < count; row++) objects[row] = { ${names.map((name, i) => `${key(name)}: c${i}[row]`)} }
    return objects`
  return new Function('columns', 'count', code) as ObjectBuilder
}

let mayGenerateCode = true

export function objectBuilder(names: readonly string[]): ObjectBuilder {
  if (mayGenerateCode && names.length <= MAX_GENERATED_FIELDS) {
    try {
      return byGeneratedLiteral(names)
    } catch {
      // A content security policy forbids it, and would report every further attempt.
      mayGenerateCode = false
    }
  }
  return byAssignment(names)
}
