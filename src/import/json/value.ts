// JSON as it was written: numbers keep their digits, and objects their order.

export class JsonNumber {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

export class JsonObject {
  readonly keys: string[]
  readonly values: JsonValue[]
  readonly line: number

  constructor(line: number, keys: string[] = [], values: JsonValue[] = []) {
    this.keys = keys
    this.values = values
    this.line = line
  }
}

export type JsonValue = null | boolean | string | JsonNumber | JsonObject | JsonValue[]

export function jsonText(value: JsonValue): string {
  // Python writes NaN and Infinity bare, which JSON does not allow.
  if (value instanceof JsonNumber) return /\d$/.test(value.text) ? value.text : `"${value.text}"`
  if (value instanceof JsonObject)
    return `{${value.keys.map((key, i) => `${JSON.stringify(key)}:${jsonText(value.values[i])}`)}}`
  return Array.isArray(value) ? `[${value.map(jsonText)}]` : JSON.stringify(value)
}
