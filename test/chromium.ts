import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);

/** For `describe.skipIf`, so that tests in a browser skip visibly where there is none. */
export const noChromium = executablePath === undefined;

export const launchChromium = async () => (await import('playwright-core')).chromium.launch({ executablePath });
