const LEFT = 260
const UNIT = 140
const BAR = 11
const GAP = 7
const TOP = 50
const COLORS = ['#8fb8de', '#1f5fa8']

/** The workloads that are drawn, by their labels. The slower kinds of work are here as well as the faster. */
const HEADLINES = {
  'Look up one row of trips.pages': 'Look up one row',
  'Sum three columns of trips.snappy': 'Sum three columns',
  'hits: count a LIKE': 'Count the rows that match a LIKE',
  'lines: three sums and a count by two flags': 'Aggregate by groups',
  'Question: the 20 whole rows of highest price': 'Find the top 20 rows',
  'Copy trips.snappy': 'Copy a file',
  '2,000 small files': 'Read 2,000 small files',
  'All of trips.snappy': 'Read a whole file into arrays',
  'Question: all lines in order of price': 'Sort a whole file',
  '1,000,000 trips as objects': 'Read rows as objects',
  'Write 1,000,000 trips from objects': 'Write rows from objects',
}

const text = (x, y, content, anchor = 'start') => `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`

const bar = (x, y, width, color) =>
  `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR - 1}" fill="${color}"/>`

/** An SVG with a bar for each headline workload and thread count: our time over the peer's. */
export function chart(results) {
  const bars = Object.keys(HEADLINES).flatMap(headline => results.filter(({ name }) => name === headline))
  const threadCounts = [...new Set(bars.map(({ threads }) => threads))]
  const colorOf = threads => COLORS[threadCounts.indexOf(threads) % COLORS.length]
  const parts = [text(LEFT, 16, "Marquet's time over the peer's: shorter is faster")]
  for (const [i, threads] of threadCounts.entries()) {
    parts.push(bar(LEFT + 90 * i, 26, 10, colorOf(threads)))
    parts.push(text(LEFT + 90 * i + 14, 35, `${threads} thread${threads > 1 ? 's' : ''}`))
  }
  let y = TOP
  for (const [i, { name, peer, threads, ratio }] of bars.entries()) {
    if (name !== bars[i - 1]?.name) {
      y += GAP
      parts.push(text(LEFT - 8, y + (BAR * threadCounts.length) / 2 + 3, `${HEADLINES[name]} (${peer})`, 'end'))
    }
    parts.push(bar(LEFT, y, ratio * UNIT, colorOf(threads)))
    parts.push(text(Math.round(LEFT + ratio * UNIT + 4), y + BAR - 2, ratio.toFixed(2)))
    y += BAR
  }
  const width = Math.round(LEFT + UNIT * Math.max(1.3, ...bars.map(({ ratio }) => ratio)) + 50)
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${y + 28}" font-family="sans-serif" font-size="11">
<title>Marquet's time over that of its peers</title>
<rect width="100%" height="100%" fill="white"/>
<path d="M${LEFT + UNIT} ${TOP}V${y + 6}" stroke="#aaa" stroke-dasharray="3"/>
${text(LEFT + UNIT, y + 19, 'the same time', 'middle')}
${parts.join('\n')}
</svg>
`
}
