#!/usr/bin/env node
// Opens a file in speedscope, and prints what speedscope then saves: its own account of every profile.
// usage: NODE_PATH=PLAYWRIGHT/node_modules speedscope.js CHROMIUM INDEX_HTML FILE
'use strict';
const fs = require('fs'), {pathToFileURL} = require('url');
const {chromium} = require('playwright-core');
const [executablePath, index, file] = process.argv.slice(2);

async function main(browser) {
  const page = await (await browser.newContext({offline: true})).newPage();
  const refused = new Promise((resolve, reject) => {
    page.on('dialog', dialog => reject(new Error(dialog.message())));
    page.on('pageerror', reject);
  });
  const load = async () => {
    await page.goto(pathToFileURL(index).href);
    await page.setInputFiles('input[type=file]', file);
    await page.getByText('Export').waitFor();
    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
    return fs.readFileSync(await download.path());
  };
  process.stdout.write(await Promise.race([refused, load()]));
}

chromium.launch({executablePath, args: ['--enable-unsafe-swiftshader']})
  .then(browser => main(browser).finally(() => browser.close()))
  .catch(error => {
    console.error(error.message);
    process.exitCode = 1;
  });
