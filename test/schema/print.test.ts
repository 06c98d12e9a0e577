import { expect, test } from 'vitest'
import { FileSchema, type LogicalType, type PhysicalType, SchemaElement } from '../../src/index.js'

function lineOf(fields: Partial<SchemaElement>): string {
  const element = new SchemaElement({ name: 'a', repetitionType: 'REQUIRED', ...fields })
  const text = String(FileSchema.fromSchemaElements([SchemaElement.root('m', 1), element]))
  return text.split('\n').slice(1, -1).join('\n').trim()
}

test('a schema prints as a message, indented by depth', () => {
  const schema = FileSchema.builder('trip')
    .primitive('id', 'INT64', 'REQUIRED')
    .list('stops', 'OPTIONAL', list => list.primitive('stop', 'BYTE_ARRAY', 'OPTIONAL', { type: 'STRING' }))
    .map('fees', 'REQUIRED', entry => entry.primitive('k', 'INT32', 'REQUIRED').primitive('v', 'DOUBLE', 'OPTIONAL'))
    .build()
  expect(String(schema)).toBe(`message trip {
  required int64 id;
  optional group stops (LIST) {
    repeated group list {
      optional binary element (STRING);
    }
  }
  required group fees (MAP) {
    repeated group key_value {
      required int32 key;
      optional double value;
    }
  }
}`)
})

test.each<[PhysicalType, LogicalType | undefined, string]>([
  ['BOOLEAN', undefined, 'boolean a'],
  ['INT96', undefined, 'int96 a'],
  ['FLOAT', undefined, 'float a'],
  ['BYTE_ARRAY', undefined, 'binary a'],
  ['BYTE_ARRAY', { type: 'JSON' }, 'binary a (JSON)'],
  ['INT32', { type: 'DATE' }, 'int32 a (DATE)'],
  ['INT32', { type: 'NULL' }, 'int32 a (UNKNOWN)'],
  ['INT32', { type: 'INTEGER', bitWidth: 8, isSigned: false }, 'int32 a (INTEGER(8,false))'],
  ['INT64', { type: 'DECIMAL', precision: 12, scale: 3 }, 'int64 a (DECIMAL(12,3))'],
  ['INT32', { type: 'TIME', unit: 'MILLIS', isAdjustedToUTC: true }, 'int32 a (TIME(MILLIS,true))'],
  ['INT64', { type: 'TIMESTAMP', unit: 'NANOS', isAdjustedToUTC: false }, 'int64 a (TIMESTAMP(NANOS,false))'],
])('%s with %j prints as parquet-java prints it', (type, logicalType, text) => {
  expect(lineOf({ type, logicalType })).toBe(`required ${text};`)
})

test('a length shows only on fixed-length bytes', () => {
  expect(lineOf({ type: 'FIXED_LEN_BYTE_ARRAY', typeLength: 16, logicalType: { type: 'UUID' } })).toBe(
    'required fixed_len_byte_array(16) a (UUID);',
  )
  expect(lineOf({ type: 'INT32', typeLength: 3 })).toBe('required int32 a;')
})

test('a field id follows the annotation, even when it is 0', () => {
  expect(lineOf({ type: 'BYTE_ARRAY', convertedType: 'UTF8', fieldId: 0 })).toBe('required binary a (STRING) = 0;')
  expect(lineOf({ convertedType: 'MAP_KEY_VALUE', fieldId: 3 })).toBe('required group a (MAP_KEY_VALUE) = 3 {\n  }')
})

test('a missing repetition prints as optional', () => {
  expect(lineOf({ type: 'INT32', repetitionType: undefined })).toBe('optional int32 a;')
})

test.each([
  ['größe', 'größe'],
  ['two words', '"two words"'],
  ['', '""'],
  ['a;}', '"a;}"'],
  ['line\nbreak', '"line\\nbreak"'],
  ['\u001b[2J', '"\\u001b[2J"'],
])('the name %j cannot pass for syntax', (name, printed) => {
  expect(lineOf({ type: 'INT32', name })).toBe(`required int32 ${printed};`)
})

test('a damaged element prints without "null" or "undefined"', () => {
  expect(lineOf({ name: null, type: 'FIXED_LEN_BYTE_ARRAY' })).toBe('required fixed_len_byte_array(?) <unnamed>;')
})
