/** The page of `show --html`, opened from a file in Chromium. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { stats } from '../../src/api/index.js';
import { assistant, calling, chatCall, tool, user } from '../../src/rules/examples.js';
import { launchChromium, noChromium } from '../chromium.js';
import { convopack, jsonl, scratch } from '../cli.js';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const round = (index) => [
  user(`Question ${index}?`),
  calling(chatCall(`t${index}`)),
  tool(`t${index}`, `${'calm sea\n'.repeat(40)}reading-${index}.`),
  assistant(`Answer ${index}.`),
];
const rounds = (count) => Array.from({ length: count }, (_, index) => round(index)).flat();
const TRIP = [...rounds(3), calling(chatCall('lost')), user('Well?')];

describe.skipIf(noChromium)('in Chromium', () => {
  let browser: Awaited<ReturnType<typeof launchChromium>>;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** Fails the test on any request beyond the page itself, and on anything in the console. */
  async function visit(records, flags = [], options = {}) {
    const file = join(scratch(), 'page.html');
    const input = typeof records === 'string' ? records : jsonl(records);
    writeFileSync(file, convopack(['show', '--html', ...flags], { input }).bytes);
    const page = await browser.newPage({ offline: true, ...options });
    const trouble = [];
    page.on('request', (request) => !/^data:|page\.html$/.test(request.url()) && trouble.push(request.url()));
    page.on('console', (message) => trouble.push(message.text()));
    page.on('pageerror', (error) => trouble.push(error.message));
    onTestFinished(async () => {
      await page.close();
      expect(trouble).toEqual([]);
    });
    await page.goto(pathToFileURL(file).href);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const linesOf = (selector) => page.locator(`article${selector} > .place`).allTextContents();
    const focused = async () => (await linesOf(':focus-within')).join();
    const isOnScreen = (selector) =>
      page.locator(selector).evaluate((element) => {
        const { top } = element.getBoundingClientRect();
        return top > 40 && top < innerHeight;
      });
    return { page, press, linesOf, focused, isOnScreen };
  }

  test('results are folded, and keys unfold them, follow pairs and find faults', async () => {
    const { page, press, focused, linesOf } = await visit(TRIP);
    const result = page.locator('.code', { hasText: 'reading-0.' });
    expect(await result.isVisible()).toBe(false);
    await press('j', 'j', 'p');
    expect(await focused()).toBe('3');
    await press('Enter');
    expect(await result.isVisible()).toBe(true);
    await press('p', 'k');
    expect(await focused()).toBe('1');
    await press('f');
    expect([await focused(), await linesOf('.faulty')]).toEqual(['13', ['13']]);
    expect(await page.locator(':focus .fault').textContent()).toContain('dangling-call');
    await press('e');
    expect(await page.locator('article details:not([open])').count()).toBe(0);
    await press('?');
    expect(await page.getByText('Next or previous fault').isVisible()).toBe(true);
  });

  test('the chart has the kinds and the counts of stats, and leads to the messages', async () => {
    const { page, press, focused } = await visit(TRIP);
    const legendOf = ({ byKind }) =>
      ['results', 'arguments', 'text', 'framing'].map((kind) => `${kind} ${byKind[kind]}`);
    expect(await page.locator('.legend li').allTextContents()).toEqual(legendOf(stats(TRIP)));
    const heights = await page.locator('.plot path').evaluateAll((paths) => paths.map((path) => path.getBBox().height));
    expect([heights[0], heights.at(-1)]).toEqual([stats(TRIP).tokens, stats(TRIP).byKind.framing]);
    await page.locator('.plot').focus();
    await press('Home', 'ArrowRight', 'ArrowRight');
    expect(await page.locator('.legend li').allTextContents()).toEqual(legendOf(stats(TRIP.slice(0, 3))));
    await press('Enter');
    expect(await focused()).toBe('3');
    await page.locator('.plot').click({ position: { x: 60, y: 60 } });
    expect(await focused()).toBe('1');
  });

  test('with -b, what pack would drop is marked and can be hidden', async () => {
    const { page, linesOf } = await visit(rounds(3), ['-b', String(stats(round(2)).tokens)]);
    expect(await linesOf('.dropped')).toEqual(['1', '2', '3', '4', '5', '6', '7', '8']);
    expect(await page.locator('.forecast').textContent()).toContain('4 of 12 messages');
    await page.getByRole('button', { name: 'Only kept' }).click();
    expect(await linesOf(':visible')).toEqual(['9', '10', '11', '12']);
  });

  test('among 5,000 messages, a search finds folded text, and only what is near the screen is laid out', async () => {
    const { page, press, linesOf, focused, isOnScreen } = await visit(rounds(1250));
    const laidOut = (rows) => rows.filter((row) => row.checkVisibility({ contentVisibilityAuto: true })).length;
    expect(await page.locator('article').count()).toBe(5000);
    expect(await page.locator('article').evaluateAll(laidOut)).toBeLessThan(300);
    await press('/');
    await page.keyboard.insertText('READING-1000.');
    expect(await linesOf(':not([hidden])')).toEqual(['4003']);
    expect(await page.locator('#found').textContent()).toBe('1 of 5,000');
    await press('Enter');
    expect(await page.locator('[id$="-4003"] .code').isVisible()).toBe(true);
    expect(await page.locator('[id$="-4003"] .inner').evaluate((box) => box.scrollTop)).toBeGreaterThan(0);
    await press('Escape');
    expect([await focused(), await page.locator('article[hidden]').count()]).toEqual(['4003', 0]);
    await expect.poll(() => isOnScreen('[id$="-4003"]'), { timeout: 20_000 }).toBe(true);
  });

  test('each of several conversations has its own links, and its place in the menu', async () => {
    const { page } = await visit([{ messages: round(0) }, { messages: round(1) }]);
    expect(await page.locator('option').allTextContents()).toEqual(['<stdin>:1', '<stdin>:2']);
    await page.locator('section + section .call a.pair').click();
    expect(await page.locator(':focus').textContent()).toContain('reading-1.');
  });

  test.each(['light', 'dark'])('it follows a %s system, and a key switches', async (colorScheme) => {
    const { page, press } = await visit(round(0), [], { colorScheme });
    const scheme = () =>
      page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.documentElement);
        const [ink, paper] = [color, backgroundColor].map((rgb) => Number(/\d+/.exec(rgb)));
        return paper - ink > 150 ? 'light' : ink - paper > 150 && 'dark';
      });
    expect(await scheme()).toBe(colorScheme);
    await press('t');
    expect(await scheme()).toBe(colorScheme === 'dark' ? 'light' : 'dark');
  });

  test('it can be read without its script, and on a narrow screen', async () => {
    const options = { javaScriptEnabled: false, viewport: { width: 360, height: 700 } };
    const { page } = await visit([...round(0), user('x'.repeat(900))], [], options);
    await page.locator('.result summary').click();
    expect(await page.locator('.result .code').isVisible()).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });

  test("a log's text stays text wherever it stands, even with the page's own policy switched off", async () => {
    const odd = `"'></div></title></script><!--<marquee onclick="1" id="odd">&amp;<img src="pixel.png"><script>document.title=1</script>`;
    const image = (url) => ({ type: 'image_url', image_url: { url } });
    const images = [
      'pixel.png',
      `data:image/svg+xml;base64,${PIXEL}`,
      `data:image/png;base64,${PIXEL}`,
      `data:image/png;base64,${odd}`,
    ];
    const messages = [
      { ...user([{ type: 'text', text: odd }, { type: odd }, ...images.map(image)]), name: odd },
      {
        role: 'assistant',
        tool_calls: [{ id: odd, type: 'function', function: { name: odd, arguments: JSON.stringify({ [odd]: odd }) } }],
      },
      tool(odd, `${odd}\u202e\n::warning::`),
      tool(`${odd}2`, odd),
    ];
    const tools = [{ type: 'function', function: { name: odd, description: odd } }];
    const { page, press } = await visit(`${jsonl([{ model: odd, tools, messages }])}{${odd}\n`, ['--full'], {
      bypassCSP: true,
    });
    await press('/');
    await page.keyboard.insertText('<marquee');
    expect(await page.locator('marquee, #odd, [onclick], body script, img:not([src^="data:image/png;"])').count()).toBe(
      0,
    );
    expect(await page.title()).toBe('<stdin>:1 · convopack');
    expect(await page.locator('.words').textContent()).toBe(`${odd}: ${odd}`);
    expect(await page.locator('.result .code').first().textContent()).toBe(`${odd}\\u202e\n::warning::`);
    await expect
      .poll(
        () =>
          page
            .locator('img')
            .first()
            .evaluate((image) => image.naturalWidth),
        { timeout: 20_000 },
      )
      .toBe(1);
  });
});
