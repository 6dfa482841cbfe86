#!/usr/bin/env node
// Opens a trace in a build of Perfetto's UI, prints the titles of its tracks and takes a picture.
// usage: NODE_PATH=PLAYWRIGHT/node_modules perfetto_ui.js CHROMIUM WEB_DIST TRACE PNG FROM_NS TO_NS
// The picture is of the last process, between the two timestamps.
'use strict';
const fs = require('fs'), http = require('http'), path = require('path');
const {chromium} = require('playwright-core');
const [executablePath, root, trace, picture, from, to] = process.argv.slice(2);
const TYPES = {'.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.wasm': 'application/wasm'};
// The UI knows addresses of other hosts and of other local ports, and is to reach none of them.
const POLICY = "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'";

function serve(request, response) {
  const name = new URL(request.url, 'http://localhost').pathname;
  const file = path.join(root, name === '/' ? 'index.html' : name);
  fs.readFile(file, (error, bytes) => {
    response.writeHead(error ? 404 : 200,
      {'Content-Type': TYPES[path.extname(file)] ?? 'application/octet-stream', 'Content-Security-Policy': POLICY});
    response.end(bytes);
  });
}

async function look(browser, port) {
  const context = await browser.newContext({viewport: {width: 1280, height: 820}, serviceWorkers: 'block'});
  const page = await context.newPage();
  await page.addInitScript(() => globalThis.localStorage.setItem('cookieAck', 'true'));
  await page.goto(`http://127.0.0.1:${port}/?testing=1`);
  await page.setInputFiles('input.trace_file', trace);
  await page.locator('.track-group-panel').first().waitFor({timeout: 120000});
  await page.locator('.track-group-panel', {hasText: /\d$/m}).last().locator('.fold-button').click();
  await page.evaluate(([start, end]) => globalThis.globals.timeline.updateVisibleTime({start: BigInt(start), end: BigInt(end)}), [from, to]);
  await page.getByText('Bottom Up').click();
  await page.waitForTimeout(4000);
  await page.mouse.move(1270, 800);
  await page.mouse.wheel(0, 10000);
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1500);
  console.log((await page.locator('.track-shell h1, .track-group-panel h1').allInnerTexts()).join('\n'));
  await page.screenshot({path: picture});
}

const server = http.createServer(serve).listen(0, '127.0.0.1', async () => {
  const browser = await chromium.launch({executablePath, args: ['--disable-quic']});
  await look(browser, server.address().port).finally(() => browser.close()).finally(() => server.close());
});
