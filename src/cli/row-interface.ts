// A schema as the TypeScript type of its rows, for the default `values`.

import { type DataType, describeType, type Field } from '../schema/field.js'
import { escapeControls } from './terminal-text.js'

/** A name comes from the file, and must never become code. */
const keyOf = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : escapeControls(JSON.stringify(name)))

function membersOf(fields: readonly Field[], indent: string): string {
  const inner = `${indent}  `
  return `{\n${fields.map(field => `${inner}${keyOf(field.name)}: ${typeOf(field, inner)}\n`).join('')}${indent}}`
}

/** The second argument of `Stored`, where the JavaScript type alone leaves a column's sum or its array in doubt. */
function storageOf(type: DataType): string | undefined {
  if (type.kind === 'time') return type.unit === 'MILLIS' ? 'time32' : 'time64'
  if (type.kind === 'decimal' || type.kind === 'date') return type.kind
  return type.kind === 'float' || (type.kind === 'integer' && type.bits < 64) ? describeType(type) : undefined
}

function definedTypeOf({ type, children }: Field, indent: string): string {
  switch (type.kind) {
    case 'null':
    case 'boolean':
      return type.kind
    case 'integer':
      return type.bits === 64 ? 'bigint' : 'number'
    case 'float':
      return 'number'
    case 'string':
    case 'json':
    case 'uuid':
    case 'decimal':
    case 'date':
    case 'time':
      return 'string'
    case 'timestamp':
    case 'int96':
      return 'Timestamp'
    case 'binary':
      return 'Uint8Array'
    case 'interval':
      return '{ months: number; days: number; milliseconds: number }'
    case 'variant':
      return 'unknown'
    case 'struct':
      return membersOf(children, indent)
    case 'list': {
      const element = typeOf(children[0], indent)
      return children[0].nullable ? `(${element})[]` : `${element}[]`
    }
    case 'map': {
      const [key, value] = children.map(child => typeOf(child, indent))
      return ['string', 'json'].includes(children[0].type.kind) ? `Record<string, ${value}>` : `Map<${key}, ${value}>`
    }
  }
}

function typeOf(field: Field, indent: string): string {
  const [defined, storage] = [definedTypeOf(field, indent), storageOf(field.type)]
  const type = storage ? `Stored<${defined}, '${storage}'>` : defined
  return field.nullable && type !== 'null' && type !== 'unknown' ? `${type} | null` : type
}

/** The names from Marquet that a field's type uses. */
function importsOf({ type, children }: Field): string[] {
  if (type.kind === 'timestamp' || type.kind === 'int96') return ['Timestamp']
  if (storageOf(type)) return ['Stored']
  return type.kind === 'variant' ? [] : children.flatMap(importsOf)
}

export function rowInterface(fields: readonly Field[]): string {
  const names = [...new Set(fields.flatMap(importsOf))].sort()
  const imports = names.length > 0 ? `import type { ${names.join(', ')} } from 'marquet'\n\n` : ''
  return `${imports}export interface Row ${membersOf(fields, '')}\n`
}
