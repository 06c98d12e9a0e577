// Makes a module of a code block: it imports what the page takes for granted, and checks what its comments claim.

/** A statement on one line, with a comment beside or below it. */
const COMMENTED = /^( *)([^\s/].*?)(?: +|\n *)\/\/ (.*)$/gm
const DECLARATION = /^import\s([^'"]*)\sfrom|^(?:const|let) (.*?) =|^(?:async )?(?:function|interface|type) (\w+)/gm
const EXPORT = /^export (?:declare )?(?:const|type) (\w+)|^export (?:type )?\{([^}]*)\}/gm

const namesIn = (code: string, pattern: RegExp): string[] =>
  Array.from(code.matchAll(pattern)).flatMap(
    match =>
      match
        .slice(1)
        .join(' ')
        .match(/\b(?!type\b|as\b)\w+\b(?! as )/g) ?? [],
  )

function withCheck(line: string, indent: string, statement: string, comment: string): string {
  if (/^(does not compile|nor does this)/.test(comment)) return `// @ts-expect-error\nvoid (() => ${statement})`
  if (comment.startsWith('rows of ')) {
    return `{ const [row] = await ${statement}.toArray(); const shown: ${comment.slice('rows of '.length)} = row; shown satisfies typeof row }`
  }
  const isValue = /^([[{'].*[\]}']|-?[\d.]+n?|true|false|null)$/.test(comment)
  if (!isValue) return line
  const check = (value: string): string => `expectShown(${value}, ${JSON.stringify(comment)})`
  const declared = /^const .*?(\w+)[\]} ]* =/.exec(statement)
  if (declared) return `${indent}${statement}; ${check(declared[1])}`
  return indent + check(statement.replace(/^console\.log/, ''))
}

/** `prelude` is the text of `./prelude.ts`. The block's own names win over those that it exports. */
export function programOf(code: string, prelude: string): string {
  const own = namesIn(code, DECLARATION)
  const given = namesIn(prelude, EXPORT).filter(name => !own.includes(name))
  const body = code.replace(COMMENTED, withCheck)
  const claims = body.split('expectShown(').length - 1
  return [
    `import { ${given.join(', ')} } from './prelude.js'; import { expectChecked, expectShown } from '../shown.js'`,
    body,
    `expectChecked(${claims})`,
  ].join('\n')
}
