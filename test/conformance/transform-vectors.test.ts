import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { keyListOf } from '../../src/expr/key-set.js'
import { keyKindOf, parseKey } from '../../src/expr/keys.js'
import { constantStats } from '../../src/expr/statistics.js'
import { hashOf, transformOf } from '../../src/iceberg/plan/transforms.js'
import { constantOfJson } from '../../src/iceberg/plan/values.js'
import { parquetSchemaOf } from '../../src/iceberg/schema/parquet-schema.js'
import { Schema } from '../../src/iceberg/schema/schema.js'
import { storedFields } from '../../src/schema/stored-field.js'

const { hashes, transforms } = JSON.parse(readFileSync('../shared/conformance/iceberg/vectors.json', 'utf8'))

function keyed(type: string, value: unknown) {
  const [field] = storedFields(
    parquetSchemaOf(new Schema({ type: 'struct', fields: [{ id: 1, name: 'v', required: false, type }] }, 0)),
  )
  const text = constantOfJson(value, field, () => null) as string | null
  return { type: field.type, key: text === null ? null : parseKey(text, keyKindOf(field.type)) }
}

it.each(hashes)('hashes the $type $value', ({ type, value, hash }) => {
  const given = keyed(type, value)
  expect(hashOf(given.key, given.type)).toBe(hash)
})

// A reader never applies a transform. It must find a value in its own partition, and not in the next.
it.each(transforms)('finds the $type $value in $transform $result', ({ type, value, transform: name, result }) => {
  const { key, type: source } = keyed(type, value)
  const transform = transformOf(name, source)
  if (name === 'void') return expect(transform).toBeUndefined()
  const column = { names: ['v'], type: source }
  const test =
    key === null
      ? { op: 'null', column, negated: false }
      : {
          op: 'keys',
          column,
          keys: keyListOf([key], some => some, keyKindOf(source)),
        }
  const partition = keyed(transform.type === source ? type : 'int', result).key
  const verdictIn = (some: typeof key) => transform.judge(test, constantStats(some, 1))
  expect(verdictIn(partition)).not.toBe('none')
  const someValue = keyKindOf(transform.type) === 'word' ? 0n : 'a'
  if (typeof partition !== 'bigint') return expect(verdictIn(key === null ? someValue : null)).toBe('none')
  const width = BigInt(/truncate\[(\d+)/.exec(name)?.[1] ?? 1)
  const mayBeWidened = /^(year|month|day|hour)$/.test(name) && partition < 0n
  // The greatest partition may also hold the least integers, which wrap when they are rounded down.
  if (partition + width >= 2n ** 63n) return
  // PyIceberg's bucket for this is not the specification's, which may be the next.
  if (value === '-1.28' && name.startsWith('bucket')) return
  if (!mayBeWidened) expect(verdictIn(partition + width)).toBe('none')
  expect(verdictIn(partition - width)).toBe('none')
})
