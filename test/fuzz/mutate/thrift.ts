// Any Thrift struct in the compact protocol, as a tree that can be changed and written again.

import type { Random } from '../../kernels/random.js'
import { utf8 } from '../../support/writer/index.js'
import { WIRE } from '../../support/writer/thrift.js'
import { mutateBytes, mutateList } from './bytes.js'
import { drawRounds, mutateInteger } from './numbers.js'
import type { ByteReader, ByteWriter } from './streams.js'
import { AWKWARD_TEXTS } from './text.js'

export interface Node {
  /** In a struct. */
  id?: number
  wire: number
  number?: bigint
  bytes?: Uint8Array
  /** A struct's fields, or a list's items. */
  items?: Node[]
  itemWire?: number
  /** Is written in place of the length of a list or of bytes. */
  claimed?: bigint
}

const isFlag = (wire: number): boolean => wire === WIRE.TRUE || wire === WIRE.FALSE

function readValue(input: ByteReader, wire: number): Node {
  if (wire === WIRE.STRUCT) return readStruct(input)
  if (wire === WIRE.BINARY) return { wire, bytes: input.take(Number(input.varint())) }
  if (wire === WIRE.DOUBLE || wire <= WIRE.I8) return { wire, bytes: input.take(wire === WIRE.DOUBLE ? 8 : 1) }
  if (wire !== WIRE.LIST) return { wire, number: input.zigzag() }
  const header = input.byte()
  const length = header >> 4 === 15 ? Number(input.varint()) : header >> 4
  return { wire, itemWire: header & 15, items: Array.from({ length }, () => readValue(input, header & 15)) }
}

export function readStruct(input: ByteReader): Node {
  const items: Node[] = []
  for (let header = input.byte(), id = 0; header !== 0; header = input.byte()) {
    id = header >> 4 ? id + (header >> 4) : Number(input.zigzag())
    items.push({ id, ...(isFlag(header & 15) ? { wire: header & 15 } : readValue(input, header & 15)) })
  }
  return { wire: WIRE.STRUCT, items }
}

export function writeValue(output: ByteWriter, { wire, number, bytes, items = [], itemWire, claimed }: Node): void {
  if (number !== undefined) output.zigzag(number)
  else if (bytes) {
    if (wire === WIRE.BINARY) output.varint(claimed ?? bytes.length)
    output.raw(bytes)
  } else if (itemWire !== undefined) {
    const length = claimed ?? items.length
    output.byte((Math.min(Number(length), 15) << 4) | itemWire)
    if (length >= 15) output.varint(length)
    for (const item of items) writeValue(output, item)
  } else if (!isFlag(wire)) {
    let previous = 0
    for (const item of items) {
      const { id = 0 } = item
      const isNear = id > previous && id - previous < 16
      output.byte((isNear ? (id - previous) << 4 : 0) | item.wire)
      if (!isNear) output.zigzag(BigInt(id))
      writeValue(output, item)
      previous = id
    }
    output.byte(0)
  }
}

/** Follows field ids. */
export function fieldAt(node: Node | undefined, ...ids: number[]): Node | undefined {
  for (const id of ids) node = node?.items?.find(item => item.id === id)
  return node
}

export const numberAt = (node: Node | undefined, ...ids: number[]): number => Number(fieldAt(node, ...ids)?.number ?? 0)
export const itemsAt = (node: Node | undefined, ...ids: number[]): Node[] => fieldAt(node, ...ids)?.items ?? []

/** Sets a field's number, if the struct has that field. */
export function setNumber(struct: Node | undefined, id: number, value: number): void {
  const field = fieldAt(struct, id)
  if (field) field.number = BigInt(value)
}

export function copyOf({ id, wire, number, bytes, items, itemWire, claimed }: Node): Node {
  return { id, wire, number, bytes, items: items?.map(copyOf), itemWire, claimed }
}

export function nodesIn(node: Node, nodes: Node[] = []): Node[] {
  nodes.push(node)
  for (const item of node.items ?? []) nodesIn(item, nodes)
  return nodes
}

function strangeField(random: Random, nodes: readonly Node[]): Node {
  const id = random.between(1, 20)
  const depth = random.pick([1, 3, 70, 20_000])
  // The bytes 0x19 and 0x1c open a list of one list, and a struct as field 1.
  const [wire, opening] = random.pick([
    [WIRE.LIST, 0x19],
    [WIRE.STRUCT, 0x1c],
  ])
  return random.pick<() => Node>([
    () => ({ ...copyOf(random.pick(nodes)), id }),
    () => ({ id, wire: WIRE.I32, number: mutateInteger(random, 0n) }),
    () => ({ id, wire: random.between(1, 15), bytes: random.bytes(random.size(16)) }),
    () => ({ id, wire, bytes: new Uint8Array(2 * depth).fill(opening, 0, depth) }),
  ])()
}

function mutateNode(random: Random, node: Node, nodes: readonly Node[]): void {
  const { number, bytes, items } = node
  const claim = (length: number): bigint => BigInt.asUintN(32, mutateInteger(random, BigInt(length)))
  if (random.chance(0.04)) node.wire = random.between(1, 13)
  else if (random.chance(0.08)) node.id = random.between(0, 20)
  else if (number !== undefined)
    node.number = random.chance(0.15) ? (random.pick(nodes).number ?? 0n) : mutateInteger(random, number)
  else if (random.chance(0.1)) node.claimed = claim((bytes ?? items ?? []).length)
  else if (bytes)
    node.bytes = random.chance(0.7)
      ? mutateBytes(random, bytes)
      : (random.pick(nodes).bytes ?? utf8(random.pick(AWKWARD_TEXTS)))
  else if (!items) node.wire = WIRE.TRUE + WIRE.FALSE - node.wire || WIRE.TRUE
  else if (node.itemWire === undefined && random.chance(0.4)) items.push(strangeField(random, nodes))
  else mutateList(random, items)
}

/** Changes a tree in place. */
export function mutateThrift(random: Random, root: Node): void {
  const nodes = nodesIn(root)
  for (let rounds = drawRounds(random); rounds > 0; rounds--) mutateNode(random, random.pick(nodes), nodes)
}
