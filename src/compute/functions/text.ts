// Text, which is UTF-8 and counted in code points.

import { InvalidArgumentError } from '../../base/errors.js'
import type { Value } from '../../expr/expression.js'
import type { BytesVector } from '../../vector/vector.js'
import type { Functions, ScalarFunction } from '../scalar-function.js'
import { BIGINT, isInteger, isText, STRING } from '../types.js'
import { call, checked } from '../values.js'
import { cast } from './casts.js'
import { changedCase } from './letter-case.js'
import { listLength } from './nested.js'

export const text = (name: string, value: Value): Value => checked(name, 'text', isText, value)

const letterCase = (name: 'lower' | 'upper'): ScalarFunction => ({
  arity: [1, 1],
  bind: ([value]) => call(name, [text(name, value)], STRING),
  evaluate(frame, _, [vector]) {
    const result = frame.joined(frame.spans(vector))
    const { address, values } = result
    if (!frame.kernels.isAscii(address, values.length)) return changedCase(result, name)
    frame.kernels.changeAsciiCase(address, values.length, (name === 'lower' ? 'A' : 'a').charCodeAt(0))
    return result
  },
})

const length: ScalarFunction = {
  arity: [1, 1],
  bind: ([value]) => (isText(value.type) ? call('length', [value], BIGINT) : listLength(value)),
  evaluate(frame, _, [vector]) {
    const target = frame.room(8)
    const flat = vector.kind === 'bytes' ? frame.flat(vector) : undefined
    const isAscii = flat !== undefined && frame.kernels.isAscii(flat.bytes, (vector as BytesVector).values.length) === 1
    frame.kernels.countCodePoints(
      flat ? frame.spansAt(flat.bytes, flat.offsets) : frame.spans(vector),
      isAscii,
      target,
      frame.length,
    )
    return frame.fixed(target, BIGINT)
  },
}

const substring: ScalarFunction = {
  arity: [2, 3],
  bind([value, ...given]) {
    const numbers = given.map(number =>
      cast(checked('substring', 'whole numbers after its text', isInteger, number), BIGINT),
    )
    return call('substring', [text('substring', value), ...numbers], STRING)
  },
  evaluate(frame, _, [vector, positions, sizes]) {
    const spans = frame.spans(vector)
    frame.kernels.cutSpans(spans, frame.values(positions), sizes ? frame.values(sizes) : 0, frame.length)
    return frame.joined(spans)
  },
}

const trim: ScalarFunction = {
  arity: [1, 1],
  bind: ([value]) => call('trim', [text('trim', value)], STRING),
  evaluate(frame, _, [vector]) {
    const spans = frame.spans(vector)
    frame.kernels.trimSpans(spans, frame.length)
    return frame.joined(spans)
  },
}

/** A chain is one call, so that its text is copied once. */
const partsOf = (value: Value): readonly Value[] =>
  value.op === 'call' && value.fn === '||' ? value.args : [isText(value.type) ? value : cast(value, STRING)]

const concat: ScalarFunction = {
  arity: [2, 2],
  bind(args) {
    if (args.some(({ type }) => type.kind === 'boolean'))
      throw new InvalidArgumentError('|| joins text; between conditions, write OR')
    return call('||', args.flatMap(partsOf), STRING)
  },
  evaluate: (frame, _, vectors) => frame.joined(...vectors.map(vector => frame.spans(vector))),
}

export const TEXT: Functions = {
  '||': concat,
  lower: letterCase('lower'),
  upper: letterCase('upper'),
  length,
  len: { arity: length.arity, bind: length.bind },
  substring,
  trim,
}
