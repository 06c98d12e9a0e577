import {
  aBoolean,
  checkInteger,
  checkMethods,
  invalidArgument,
  type OptionCheck,
  optionsOf,
  refuseSurplus,
  showArgument,
} from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { noSuchColumn } from '../../schema/lookup.js'
import { checkPath, formatPath, type Path, parsePath } from '../../schema/path.js'
import { prune } from '../../schema/prune.js'
import { JsonNode } from '../../table/json/node.js'
import { parseJson } from '../../table/json/parse.js'
import { checkNewName, type NewType, nameOfType, widened, withChanged, withIds } from './changes.js'
import { withQuotedDefaults } from './defaults.js'
import { FieldIndex, type SchemaField, type TreeNode } from './field-index.js'
import { readStruct } from './read-type.js'
import { type StructField, type StructType, withChildren } from './types.js'

/** A schema as table metadata holds it. */
export interface SchemaJSON extends StructType {
  /** The id by which snapshots name it. */
  readonly 'schema-id': number
  /** The fields that together identify a row. */
  readonly 'identifier-field-ids'?: readonly number[]
}

/** What else can be said of a new column. */
export interface NewColumnOptions {
  /** A description, for the table's readers. */
  readonly doc?: string
  /** Whether it may not be null. The rows that a table already has then need a `default`. */
  readonly required?: boolean
  /** Its value in earlier rows, and in later ones that lack it, in the specification's JSON form. It takes format version 3. */
  readonly default?: unknown
}

const checkedWithTheSchema: OptionCheck = () => {}
const checkColumnOptions = optionsOf<NewColumnOptions>({
  doc: checkedWithTheSchema,
  required: aBoolean,
  default: checkedWithTheSchema,
})

const fieldOf = ({ field, children }: TreeNode): StructField => ({
  ...field,
  type: withChildren(field.type, children.map(fieldOf)),
})

/**
 * An Iceberg schema: an immutable struct whose fields, at every depth, can be found by id and by name. A table's
 * `schema` is one. A scan's `schema` is a `FileSchema` with the same field ids.
 *
 * Names are dotted, with `.element` for a list and `.key` and `.value` for a map. A name matches exactly, or else
 * without case where that leaves one field. Where `a.b` is both a column and a field of `a`, the column is `"a.b"`. A
 * method that is given an unknown field throws an `InvalidArgumentError`, unless it gives -1 or `false` for that.
 *
 * The methods that change a schema give a new one, for {@link IcebergTable.evolve} to commit.
 */
export class Schema {
  /** The struct whose fields are the columns. */
  readonly root: StructType
  /** The id by which snapshots name it. */
  readonly schemaId: number
  /** The fields that together identify a row, if any do. */
  readonly identifierFieldIds: readonly number[]
  /** Every field, depth first. */
  readonly flat: readonly SchemaField[]
  /** The top-level fields. */
  readonly columns: readonly SchemaField[]
  /** The highest id of any field, element, key or value, or 0 where there are none. */
  readonly highestFieldId: number
  readonly #index: FieldIndex
  /** Counts the fields that changes have dropped, whose ids must not come back. */
  #lastId: number

  static {
    checkMethods(Schema, { addColumn: 3 })
  }

  /**
   * Makes a schema of a struct, which may be 400 levels deep. A repeated id, a name that is repeated within a struct,
   * or a malformed type is an `InvalidArgumentError`. A type whose name is not known is kept as that name, so that a
   * table's other columns can be read.
   */
  constructor(root: StructType, schemaId: number, identifierFieldIds: readonly number[] = []) {
    refuseSurplus('Schema', arguments, 3)
    this.root = readStruct(new JsonNode(root, 'the schema'))
    this.schemaId = checkInteger('the schema id', schemaId, 0)
    this.#index = new FieldIndex(this.root)
    this.flat = Object.freeze(this.#index.flat)
    this.columns = Object.freeze(this.flat.filter(({ parent }) => parent < 0))
    this.highestFieldId = this.flat.reduce((highest, { id }) => Math.max(highest, id), 0)
    this.#lastId = this.highestFieldId
    if (!Array.isArray(identifierFieldIds))
      throw invalidArgument('the identifier field ids', 'an array', identifierFieldIds)
    for (const id of identifierFieldIds) {
      if (!this.hasField(id))
        throw new InvalidArgumentError(`the identifier field id ${showArgument(id)} is no field's`)
    }
    this.identifierFieldIds = Object.freeze([...identifierFieldIds])
    Object.freeze(this)
  }

  /** Reads a schema from JSON text. Unlike `JSON.parse`, it keeps all the digits of a 64-bit default. */
  static parse(text: string): Schema {
    if (typeof text !== 'string') throw invalidArgument('the schema', 'JSON text', text)
    const value = parseJson(text)
    if (value === undefined) throw new InvalidArgumentError('the schema is not valid JSON')
    return Schema.fromJSON(value)
  }

  /** Reads a schema from its JSON form. A missing `schema-id` is 0. */
  static fromJSON(value: unknown): Schema {
    const node = new JsonNode(value, 'the schema')
    const identifiers = node.find('identifier-field-ids')?.items()
    return new Schema(
      value as StructType,
      node.find('schema-id')?.integer() ?? 0,
      identifiers?.map(id => id.integer()),
    )
  }

  /** Gives its JSON form. A default past 2^53 becomes its digits in quotes, which `parse` and `fromJSON` take back. */
  toJSON(): SchemaJSON {
    const { fields } = withQuotedDefaults(this.root) as StructType
    const identifiers = this.identifierFieldIds.length > 0 && { 'identifier-field-ids': [...this.identifierFieldIds] }
    return { type: 'struct', 'schema-id': this.schemaId, ...identifiers, fields }
  }

  /** The position in `flat` of the field with this id, or -1. */
  findIndex(id: number): number {
    return this.#index.byId.get(id) ?? -1
  }

  /** Whether a field at any depth has that id. */
  hasField(id: number): boolean {
    return this.#index.byId.has(id)
  }

  /** The field with this id. */
  findField(id: number): SchemaField {
    if (this.hasField(id)) return this.flat[this.findIndex(id)]
    throw new InvalidArgumentError(`the schema has no field with the id ${showArgument(id)}`)
  }

  /** The full, dotted name of the field with this id. */
  nameOf(id: number): string {
    return this.findField(id).name
  }

  /** The position in `flat` of the field with this name, or -1. */
  findNameIndex(name: string): number {
    if (typeof name !== 'string') throw invalidArgument('the name of a field', 'text', name)
    const candidates = this.#index.candidates(name)
    return candidates.length === 1 ? candidates[0] : -1
  }

  /** Whether `findByName` finds it. */
  hasName(name: string): boolean {
    return this.findNameIndex(name) >= 0
  }

  /** The field with this dotted name. */
  findByName(name: string): SchemaField {
    if (this.hasName(name)) return this.flat[this.findNameIndex(name)]
    const names = this.#index.candidates(name).map(position => this.flat[position].name)
    if (names.length === 0) throw noSuchColumn(this.#index.tree, name.split('.'))
    throw new InvalidArgumentError(`the name ${name} is ambiguous: it could be ${names.join(' or ')}`)
  }

  /** The id of the top-level column that is, or holds, this field. */
  topAncestorId(id: number): number {
    return this.#chain(id)[0].id
  }

  /** Whether the field is one of `columns`. */
  isTopLevel(id: number): boolean {
    return this.findField(id).parent < 0
  }

  /** True if no list or map lies above the field, so that it has one value in each row. */
  inStructOnly(id: number): boolean {
    return this.#chain(id).every(({ childPos }) => childPos >= 0)
  }

  /** The child positions that lead from the top-level column to the field. Throws below a list or map. */
  structPath(id: number): number[] {
    const [, ...below] = this.#chain(id)
    const crossing = below.find(({ childPos }) => childPos < 0)
    if (!crossing) return below.map(({ childPos }) => childPos)
    const container = this.#index.nodes[crossing.parent]
    throw new InvalidArgumentError(
      `${this.nameOf(id)} has no struct path: it lies in the ${container.type.kind} ${container.names.join('.')}`,
    )
  }

  /** A schema whose one column is this field, under the last part of its name. */
  columnType(id: number): Schema {
    return new Schema({ type: 'struct', fields: [this.#nodeOf(id).field] }, this.schemaId)
  }

  /**
   * A schema with only these fields, whole, and what lies above them, in this schema's order. A map keeps its key, and
   * selecting only the key keeps the whole map. The identifier is kept if all its fields are.
   */
  select(ids: readonly (number | string)[]): Schema {
    if (!Array.isArray(ids)) throw invalidArgument('the fields to select', 'an array of ids or names', ids)
    const picks = ids
      .map(id => (typeof id === 'string' ? this.findByName(id).id : id))
      .sort((a, b) => this.findIndex(a) - this.findIndex(b))
      .map(id => ({ names: this.#nodeOf(id).names, whole: true }))
    const root: StructType = { type: 'struct', fields: prune(this.#index.tree, picks).map(fieldOf) }
    const selected = new Schema(root, this.schemaId)
    // Some of the identifier's fields identify nothing.
    const isIdentified = this.identifierFieldIds.every(id => selected.hasField(id))
    return isIdentified ? new Schema(root, this.schemaId, this.identifierFieldIds) : selected
  }

  /**
   * A schema with one more field, at the end of the columns or of the struct that its path leads to. A path is dotted,
   * as in `items.element.price`, or an array of names. Earlier rows have null there, or else the `default`.
   */
  addColumn(path: Path, type: NewType, options: NewColumnOptions = {}): Schema {
    checkColumnOptions('options', options)
    const { doc, required = false, default: value } = options
    const names = parsePath(checkPath(path))
    const column = formatPath(names)
    let parent = names.length > 1 ? this.#nodeAt(names.slice(0, -1)) : undefined
    // As in other libraries, the path may leave out a list's `element` and a map's `value`.
    if (parent && ['list', 'map'].includes(parent.type.kind)) parent = parent.children.at(-1)
    if (parent && parent.type.kind !== 'struct') {
      const reason = `only a struct can be given fields, and ${formatPath(parent.names)} is ${nameOfType(parent.field.type)}`
      throw new InvalidArgumentError(reason, { column })
    }
    let lastId = this.#lastId
    const defaults = value !== undefined && value !== null && { 'initial-default': value, 'write-default': value }
    const field = { id: ++lastId, required, type: withIds(type, () => ++lastId, names), doc, ...defaults }
    return this.#changed(parent?.names ?? [], fields => [
      ...fields,
      { ...field, name: checkNewName(names.at(-1), fields, column) },
    ])
  }

  /** A schema in which a field has another name, and the same id. `name` is its own, without its parents'. */
  renameColumn(path: Path, name: string): Schema {
    const { field, names } = this.#memberAt(path, 'renamed')
    return this.#changed(names.slice(0, -1), fields => {
      checkNewName(
        name,
        fields.filter(({ id }) => id !== field.id),
        formatPath(names),
      )
      return fields.map(other => (other.id === field.id ? { ...other, name } : other))
    })
  }

  /**
   * A schema without a field. One that is added later under the same name starts empty. A column cannot be dropped if
   * it identifies the rows, or if the table is sorted by it or was ever partitioned by it.
   */
  dropColumn(path: Path): Schema {
    const { field, names } = this.#memberAt(path, 'dropped')
    const refusal = (reason: string): Error => new InvalidArgumentError(reason, { column: formatPath(names) })
    if (this.identifierFieldIds.some(id => this.#chain(id).some(outer => outer.id === field.id)))
      throw refusal('it identifies the rows, and so cannot be dropped')
    return this.#changed(names.slice(0, -1), fields => {
      if (fields.length === 1)
        throw refusal(`it cannot be dropped, being the last field of its ${names.length > 1 ? 'struct' : 'table'}`)
      return fields.filter(({ id }) => id !== field.id)
    })
  }

  /**
   * A schema in which an `int` has become a `long`, a `float` has become a `double`, or a decimal has more digits at
   * the same scale. In format version 3, a `date` may also become a `timestamp`, and `unknown` any type.
   */
  widenColumn(path: Path, type: NewType): Schema {
    const { field, names } = this.#nodeAt(path)
    let lastId = this.#lastId
    const wider = widened(
      field,
      withIds(type, () => ++lastId),
      formatPath(names),
    )
    return this.#changed(names.slice(0, -1), fields => fields.map(other => (other.id === field.id ? wider : other)))
  }

  #nodeAt(path: Path): TreeNode {
    const given = checkPath(path)
    return this.#nodeOf(this.findByName(typeof given === 'string' ? given : formatPath(given)).id)
  }

  /** A column, or a field of a struct. */
  #memberAt(path: Path, change: string): TreeNode {
    const node = this.#nodeAt(path)
    if (this.findField(node.field.id).childPos >= 0) return node
    throw new InvalidArgumentError(`the ${node.name} of a list or map cannot be ${change}`, {
      column: formatPath(node.names),
    })
  }

  #changed(parents: readonly string[], change: (fields: readonly StructField[]) => readonly StructField[]): Schema {
    const root = withChanged(this.root, parents, change) as StructType
    const next = new Schema(root, this.schemaId, this.identifierFieldIds)
    next.#lastId = Math.max(next.#lastId, this.#lastId)
    return next
  }

  #nodeOf(id: number): TreeNode {
    return this.#index.nodes[this.findIndex(this.findField(id).id)]
  }

  /** From the top-level column down to the field. */
  #chain(id: number): SchemaField[] {
    const chain = [this.findField(id)]
    while (chain[0].parent >= 0) chain.unshift(this.flat[chain[0].parent])
    return chain
  }
}
