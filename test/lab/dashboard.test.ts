import { Redis } from "ioredis";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageFile } from "../../src/stack/files.js";
import { freePorts } from "../../src/stack/ports.js";
import { run } from "../stack/processes.js";
import { clientsOf } from "../support/client.js";
import { newDatabase, startTestStack, tempDir } from "../support/stack.js";

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
});
afterAll(() => browser?.close());

async function open(url, options = {}) {
  const page = await browser.newPage(options);
  const [origins, errors] = [new Set(), []];
  page.on("request", (request) => origins.add(new URL(request.url()).origin));
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(async () => {
    await page.close();
    expect([[...origins], errors]).toEqual([[new URL(url).origin], []]);
  });
  await page.goto(url);
  const shows = (selector) => expect.poll(async () => (await page.locator(selector).allInnerTexts()).join("|"));
  return { page, shows };
}

async function shop(options) {
  const stack = await startTestStack(options);
  onTestFinished(() => stack.stop());
  return { stack, ...clientsOf(stack) };
}

test("under up, its link shows the cluster, and its buttons sell and break things", { timeout: 120_000 }, async () => {
  const [port, ...nodePorts] = await freePorts(4);
  const flags = ["--port", String(port), "--node-ports", nodePorts.join()];
  const env = { MYSQL_URL: await newDatabase() };
  const up = run(process.execPath, [packageFile("dist/cli/main.js"), "up", ...flags], { cwd: tempDir(), env });
  const [link] = await up.printed(/http:\S+#token=\S+/);
  const { page, shows } = await open(link);
  await shows(".health").toBe("up|up|up");
  await shows("#verdict").toBe("Sound");
  expect(page.url()).not.toContain("token");

  await page.click("#buy");
  await shows("#remaining").toBe("999");
  await page.click("#restock");
  await shows("#remaining").toBe("10,999");
  await page.click("#rush");
  await shows("#orders").toMatch(/^[1-9]/);
  await shows(".who small").toMatch(/^([1-9][\d,]* orders[^|]*\|?){3}$/);

  await page.click('[data-node="node2"] [value="freeze"]');
  await shows(".health").toBe("up|silent|up");
  await shows(".health").toBe("up|up|up");
  await page.click('[data-node="node3"] [value="kill"]');
  await shows(".health").toBe("up|up|silent");
  await shows(".health").toBe("up|up|up");
  await page.click("#stop-redis");
  await shows(".health").toContain("no Redis");
  await shows(".health").toBe("up|up|up");
  await page.click("#audit");
  await shows("#news").toBe("Audit: sound.");
});

test("on a phone, in the dark, from one node: text stays text, and a lost connection is told", async () => {
  const { stack, api } = await shop({ nodeCount: 2 });
  const [sku, buyer] = ['<img src=x onerror="throw 1">', `<b>${"x".repeat(120)}</b>`];
  await api.set(sku, { remaining: 5 });
  await api.buy({ sku, buyer });
  const phone = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
  const { page, shows } = await open(`${stack.nodes[1].url}/#token=${stack.adminToken}`, phone);

  await shows(".who b").toBe("node1|node2");
  await shows("#entries").toContain(buyer);
  expect(await page.inputValue("#sku")).toBe(sku);
  expect(await page.locator("img, #entries b").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe("rgb(14, 18, 24)");

  expect(await page.locator("[data-lab]:visible, #buy:visible, #restock:visible, #rush:visible").count()).toBe(0);
  expect((await api.post("/dashboard/lab?action=kill&node=node1")).status).toBe(404);

  await stack.nodes[1].kill();
  await shows("#alert").toContain("Connection lost");
  await stack.nodes[1].start();
  await expect.poll(() => page.isHidden("#alert")).toBe(true);
});

test("in a demo, without the token one can look and buy, but sees no buyer and changes nothing else", async () => {
  const { stack, api } = await shop({ nodeCount: 1, env: { DEMO: "true" } });
  await api.set("default", { remaining: 5 });
  await api.buy({ buyer: "private-person" });
  const { page, shows } = await open(stack.url);
  await page.click("#buy");
  await shows("#remaining").toBe("3");
  expect(await page.locator("[data-admin]:enabled").count()).toBe(0);
  expect(await (await fetch(`${stack.url}/dashboard/state`)).text()).not.toContain("private-person");
  for (const path of ["audit", "lab?action=rush"]) {
    expect((await fetch(`${stack.url}/dashboard/${path}`, { method: "POST" })).status).toBe(401);
  }

  await page.fill("#token", "guess");
  await page.press("#token", "Enter");
  await shows("#news").toContain("not the admin token");
  await page.goto(`${stack.url}/?sku=misspelt`);
  await shows("#sold").toContain("no such item");

  await api.set("download", { unlimited: true });
  await page.goto(`${stack.url}/?sku=download`);
  await shows("#remaining").toBe("Unlimited");
  await page.click("#buy");
  await shows("#news").toBe("node1 sold you one.");
});

test("with API_TOKEN set, looking needs the admin token", async () => {
  const { stack, api } = await shop({ nodeCount: 1, env: { API_TOKEN: "shop" } });
  await api.set("default", { remaining: 5 });
  const { page, shows } = await open(`${stack.url}/#token=shop`);
  await shows("#alert").toContain("needs the admin token");
  await page.fill("#token", ` ${stack.adminToken} `);
  await page.press("#token", "Enter");
  await shows("#remaining").toBe("5");
});

test("the nodes say nothing to each other until someone looks", async () => {
  const { stack, api } = await shop({ nodeCount: 2 });
  const redis = new Redis(stack.redisUrl);
  onTestFinished(() => redis.disconnect());
  const heard = [];
  await redis.on("pmessage", (_pattern, _channel, text) => heard.push(text)).psubscribe("stocklock:dashboard:*");
  await api.buy({ sku: await api.newItem(1) });
  await redis.ping();
  expect(heard).toEqual([]);
  await api.get("/dashboard/state");
  await expect.poll(() => heard.join()).toMatch(/(?=.*node1)(?=.*node2)/);
});
