// The script of a page: search, keys and the chart's cursor. The page can be read without it.
// It writes to the page only through `textContent`, so no text can become markup here either.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const figure = (amount) => amount.toLocaleString('en');

const rows = all('article.row');
const search = byId('search');
const onlyKept = byId('only-kept');
const isPressed = (button) => button?.ariaPressed === 'true';

/** The row that the keys act on. */
let current;

/** Scrolls to a row or a part, and first lifts whatever filter hides it. */
function goTo(target, block = 'center') {
  if (!target) return;
  if (target.closest('[hidden]')) {
    search.value = '';
    if (onlyKept) onlyKept.ariaPressed = 'false';
    filter();
  }
  target.focus({ preventScroll: true });
  const scroll = () => target.scrollIntoView({ block: target.offsetHeight > innerHeight / 2 ? 'start' : block });
  scroll();
  // Groups far from the screen have only an estimated height, so the place is certain only once they are laid out.
  requestAnimationFrame(() => requestAnimationFrame(() => document.activeElement === target && scroll()));
}

/** The next row in a direction that is in view and passes a test. */
function nextRow(direction, passes = () => true) {
  const start = rows.indexOf(current);
  const candidates = direction > 0 ? rows.slice(start + 1) : rows.slice(0, Math.max(0, start)).reverse();
  return candidates.find((row) => !row.hidden && passes(row));
}

/** After the reader has scrolled away, the keys start from the top of the screen. */
function step(direction) {
  const { top = -1, bottom = -1 } = current?.getBoundingClientRect() ?? {};
  const isAway = bottom < 0 || top > innerHeight;
  const row = (isAway && document.elementFromPoint(innerWidth / 2, 100)?.closest('article.row')) || nextRow(direction);
  if (row && pattern) openMatches(row);
  goTo(row, 'nearest');
}

function goToFault(direction) {
  const faulty = all('article.faulty');
  goTo(nextRow(direction, (row) => row.matches('.faulty')) ?? faulty.at(direction > 0 ? 0 : -1));
}

function followPair() {
  const link = document.activeElement.closest('.part')?.querySelector('a.pair') ?? current?.querySelector('a.pair');
  link?.click();
}

function toggleFolds(folds) {
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open;
}

function unfoldAll() {
  const open = !isPressed(byId('unfold'));
  byId('unfold').ariaPressed = open;
  for (const fold of all('article details')) fold.open = open;
  goTo(current);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  dataset.theme = isDark ? 'light' : 'dark';
}

// Search

/** The elements that hold a log's text or a fault's. A preview only repeats some of that. */
const SEARCHED = '.words, .code, .name, .id, dt, .fault';
const MOST_HIGHLIGHTS = 3000;
const texts = new Map();
/** The previews that show a match, each with its own text. */
const previews = new Map();
let pattern;

function textOf(element) {
  if (!texts.has(element)) {
    const pieces = all(SEARCHED, element).map(({ textContent }) => textContent);
    texts.set(element, pieces.join('\n'));
  }
  return texts.get(element);
}

const matches = (element) => textOf(element).search(pattern) !== -1;

/** Unfolds what matches, and scrolls a long text to its first match. */
function openMatches(row) {
  for (const fold of all('details', row)) fold.open ||= matches(fold);
  for (const box of all('[open] > .inner', row)) {
    const [first] = matchesIn(box);
    if (!first) continue;
    const range = new Range();
    range.setStart(first.startContainer, first.startOffset);
    range.setEnd(first.endContainer, first.endOffset);
    box.scrollTop += range.getBoundingClientRect().top - box.getBoundingClientRect().top - 60;
  }
}

/** The ranges are static, since a browser must update every live one whenever the page changes. */
function* matchesIn(element) {
  for (const { lastChild: node } of all(`${SEARCHED}, .preview`, element)) {
    for (const { index, 0: match } of node?.data?.matchAll(pattern) ?? []) {
      yield new StaticRange({
        startContainer: node,
        startOffset: index,
        endContainer: node,
        endOffset: index + match.length,
      });
    }
  }
}

/** Leaves in view only the rows that match the search, and that `pack` would keep if that is asked for. */
function filter() {
  const words = search.value.trim().replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  pattern = words && new RegExp(words.replace(/\s+/g, '\\s+'), 'gi');
  const hidesDropped = isPressed(onlyKept);
  for (const row of rows) {
    const hidden = (hidesDropped && row.matches('.dropped')) || (pattern !== '' && !matches(row));
    if (row.hidden !== hidden) row.hidden = hidden;
  }
  for (const holder of all('.group, section')) holder.hidden = !holder.querySelector('article:not([hidden])');
  document.body.classList.toggle('searching', pattern !== '');
  document.body.classList.toggle('filtered', pattern !== '' || hidesDropped);
  const found = pattern ? rows.filter(({ hidden }) => !hidden) : [];
  byId('found').textContent = pattern ? `${figure(found.length)} of ${figure(rows.length)}` : '';
  previewMatches(found);
  highlight(found);
}

/** A folded text that matches shows the place of its first match in its preview. */
function previewMatches(found) {
  for (const [preview, text] of previews) preview.textContent = text;
  previews.clear();
  for (const fold of found.flatMap((row) => all('details', row))) {
    const preview = fold.querySelector('.preview');
    const text = textOf(fold.lastElementChild.matches('.inner') ? fold.lastElementChild : fold);
    const at = text.search(pattern);
    if (at === -1) continue;
    previews.set(preview, preview.textContent);
    preview.textContent = (at > 24 ? '…' : '') + text.slice(Math.max(0, at - 24), at + 160).replace(/\s+/g, ' ');
  }
}

/** A common word has more matches than a browser can mark quickly, so only the first are marked. */
function highlight(found) {
  if (!CSS.highlights) return;
  const ranges = new Highlight();
  CSS.highlights.set('match', ranges);
  for (const row of found) {
    for (const range of matchesIn(row)) if (ranges.add(range).size > MOST_HIGHLIGHTS) return;
  }
}

/** Shows all again, around the row that the search had led to. */
function endSearch() {
  if (search.value) {
    search.value = '';
    filter();
    goTo(current);
  }
  search.blur();
}

search.addEventListener('input', () => {
  current = undefined;
  filter();
  scrollTo(0, 0);
});

// The chart

function watchChart(plot) {
  const columns = JSON.parse(plot.dataset.columns);
  const chart = plot.closest('figure');
  const [reading, cursor] = [chart.querySelector('.reading'), plot.querySelector('.cursor')];
  const sizes = all('.legend b', chart).reverse();
  const resting = [reading, ...sizes].map((element) => [element, element.textContent]);
  let at = columns.length - 1;

  function point(column) {
    at = Math.max(0, Math.min(columns.length - 1, column));
    const [, place, ...amounts] = columns[at];
    for (const [layer, size] of sizes.entries()) size.textContent = figure(amounts[layer]);
    reading.textContent = `to ${figure(amounts.reduce((sum, amount) => sum + amount, 0))} tokens, by line ${place}`;
    for (const end of ['x1', 'x2']) cursor.setAttribute(end, `${(100 * (at + 0.5)) / columns.length}%`);
    plot.ariaValueNow = at + 1;
    plot.ariaValueText = reading.textContent;
  }
  function pointAt({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    point(Math.floor(((clientX - left) / width) * columns.length));
  }
  function rest() {
    for (const [element, text] of resting) element.textContent = text;
  }
  const go = () => goTo(byId(columns[at][0]));

  plot.addEventListener('pointermove', pointAt);
  plot.addEventListener('pointerleave', rest);
  plot.addEventListener('focus', () => point(at));
  plot.addEventListener('blur', rest);
  plot.addEventListener('click', (event) => {
    pointAt(event);
    go();
  });
  plot.addEventListener('keydown', (event) => {
    const far = columns.length;
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -far, End: far }[event.key];
    if (move) point(at + move);
    else if (event.key === 'Enter') go();
    else return;
    event.preventDefault();
  });
}

// Controls

const KEYS = {
  '/': () => search.select(),
  j: () => step(1),
  k: () => step(-1),
  f: () => goToFault(1),
  F: () => goToFault(-1),
  p: followPair,
  e: unfoldAll,
  t: switchTheme,
  '?': () => byId('help').click(),
};

function actionFor({ key, target }) {
  if (key === 'Escape') return search.value || target === search ? endSearch : undefined;
  if (key === 'Enter' && target === search) return KEYS.j;
  if (key === 'Enter' && target.matches('.row, .part')) return () => toggleFolds(all('details', target));
  return target.matches('input, select') ? undefined : KEYS[key];
}

document.addEventListener('keydown', (event) => {
  const isOurs = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented);
  const action = isOurs && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener('focusin', ({ target }) => {
  current = target.closest('article.row') ?? current;
});
document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, '', link.hash);
  goTo(byId(link.hash.slice(1)));
});

byId('unfold').addEventListener('click', unfoldAll);
byId('theme').addEventListener('click', switchTheme);
byId('next-fault').addEventListener('click', () => goToFault(1));
byId('next-fault').hidden = !document.querySelector('article.faulty');
onlyKept?.addEventListener('click', () => {
  onlyKept.ariaPressed = !isPressed(onlyKept);
  filter();
});

const menu = byId('conversations');
for (const section of all('section')) menu.add(new Option(section.querySelector('h2').textContent, section.id));
menu.hidden = menu.length < 2;
menu.addEventListener('change', () => {
  goTo(byId(menu.value), 'start');
  menu.focus();
});

for (const plot of all('.plot')) watchChart(plot);
document.querySelector('header').hidden = false;
goTo(byId(location.hash.slice(1)) ?? document.querySelector('.pointed'));
