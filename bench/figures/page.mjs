// The page of figures. Each section follows a comment that names its benchmark.

const INTRODUCTION = `# Figures

The benchmarks in \`bench/\` write this page. Each section ends with the command that measures it again, and a run that fails, is cut down or is timed on a busy machine leaves the page alone. Times differ between machines, so go by the ratios, whose two sides come from the same run. Most benchmarks read public data from a folder \`shared\` beside the project, and are skipped without it.`;

/** What convopack achieves comes before what it costs. A benchmark that is not named here comes last. */
const ORDER = `requests recall facts accuracy estimates savings startup scale memory show session sessions growth pack
  count training gateway collapser trail bundles`.split(/\s+/);

const placeOf = (name) => (ORDER.includes(name) ? ORDER.indexOf(name) : ORDER.length);

/** Returns the page with one benchmark's section replaced or added, and every other section as it was. */
export function withSection(page, name, text) {
  const sections = new Map(
    [...page.matchAll(/^<!-- bench: (\S+) -->\n(.*?)(?=^<!-- bench: |$(?!.))/gms)].map(([, key, body]) => [
      key,
      body.trim(),
    ]),
  ).set(name, text);
  const names = [...sections.keys()].sort((a, b) => placeOf(a) - placeOf(b) || a.localeCompare(b));
  return `${[INTRODUCTION, ...names.map((key) => `<!-- bench: ${key} -->\n\n${sections.get(key)}`)].join('\n\n')}\n`;
}
