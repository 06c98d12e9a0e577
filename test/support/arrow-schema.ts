// `ARROW:schema` as the apache-arrow package writes and reads it.

import { type Field, RecordBatchReader, RecordBatchStreamWriter, Schema } from 'apache-arrow'

export function arrowSchemaText(fields: Field[]): string {
  const writer = new RecordBatchStreamWriter().reset(undefined, new Schema(fields))
  return Buffer.from(writer.finish().toUint8Array(true)).toString('base64')
}

export const parseArrowSchema = (text: string): Schema =>
  RecordBatchReader.from(Buffer.from(text, 'base64')).open().schema
