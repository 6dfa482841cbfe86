// Drives headless Chromium for tests/browser.py. Usage: node drive.js PLAYWRIGHT CHROMIUM
// Each line of stdin is [method of a Playwright page, arguments...], and gets a line of JSON in answer.
const readline = require("node:readline");
const { chromium } = require(process.argv[2]);

async function main() {
    const browser = await chromium.launch({ executablePath: process.argv[3], args: ["--disable-quic"] });
    const page = await (await browser.newContext({ offline: true })).newPage();
    const faults = [];
    page.setDefaultTimeout(30000);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => faults.push(`console: ${message.text()}`));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => {
        if (!request.isNavigationRequest() || !request.url().startsWith("file:"))
            faults.push(`request: ${request.url()}`);
    });
    for await (const line of readline.createInterface({ input: process.stdin })) {
        const [method, ...rest] = JSON.parse(line);
        const [first, second] = method.split(".");
        const value = await (second ? page[first][second](...rest) : page[first](...rest)).catch((error) => {
            faults.push(error.message);
        });
        const plain = ["goto", "screenshot", "waitForFunction"].includes(method) ? null : (value ?? null);
        console.log(JSON.stringify({ value: plain, faults: faults.splice(0) }));
    }
    await browser.close();
}

main();
