import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** `CHROME_PATH`, or the first of Chromium's names on the PATH. Undefined where there is none. */
export const BROWSER = [
  process.env.CHROME_PATH,
  ...(process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name))),
].find((path) => path && existsSync(path));

export const NO_BROWSER = 'There is no Chromium on the PATH or in CHROME_PATH, so the HTML report is not opened.';

export const launch = () => chromium.launch({ executablePath: BROWSER, args: ['--disable-gpu', '--disable-quic'] });

/** Opens a file. `complaints` gathers every error, dialog and request that follows; no request is let out. */
export async function openFile(browser, path, settings) {
  const page = await browser.newPage(settings);
  const url = pathToFileURL(path).href;
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(`error: ${error.message}`));
  page.on('console', (message) => complaints.push(`console: ${message.text()}`));
  page.on('dialog', (dialog) => complaints.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on('request', (request) => request.url() !== url && complaints.push(`request: ${request.url()}`));
  await page.route(/^https?:/, (route) => route.abort());
  await page.goto(url);
  return { page, complaints };
}
