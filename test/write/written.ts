import { FileSchema, type OpenOptions, open, SchemaElement } from '../../src/index.js'
import type { SchemaElementInit } from '../../src/schema/schema-element.js'
import { type WriteOptions, writeBytes } from '../../src/write/index.js'

/** It also takes one of `KINDS`, which has a way to draw values beside its fields. */
export const schemaOf = ({ draw: _, ...v }: SchemaElementInit & { draw?: unknown }) =>
  FileSchema.builder('one')
    .add(new SchemaElement({ name: 'v', repetitionType: 'OPTIONAL', ...v }))
    .build()

/** A file of one column, `v`. */
export const columnFile = (v: SchemaElementInit, values: readonly unknown[], options?: WriteOptions) =>
  writeBytes(
    values.map(value => ({ v: value })),
    { schema: schemaOf(v), ...options },
  )

export const rowsIn = async (bytes: Uint8Array, values?: OpenOptions['values']) =>
  (await open(bytes, { values })).scan().toArray()

export const footerOf = async (bytes: Uint8Array) => (await open(bytes)).metadata(0)

export const firstChunkOf = async (bytes: Uint8Array) => (await footerOf(bytes)).rowGroups[0].columns[0]
