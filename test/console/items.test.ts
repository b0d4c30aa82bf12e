import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { clientsOf, times } from "../support/client.js";
import { startTestStack } from "../support/stack.js";
import { loseOneAnswer, open, PHONE } from "./browser.js";

let stack, api;
beforeAll(async () => {
  stack = await startTestStack({ nodeCount: 1 });
  ({ api } = clientsOf(stack));
});
afterAll(() => stack?.stop());

const asAdmin = (query, options?) => open(`${stack.url}/?${query}`, { token: stack.adminToken, ...options });
const openItem = (sku, options?) => asAdmin(`page=item&sku=${encodeURIComponent(sku)}`, options);
const [STATE, EFFECT, ERROR] = [".titles .badge", "dialog .effect", "dialog [role=alert]"];

test("from an empty catalogue to a first item, with the keyboard alone", async () => {
  const { page, shows, isAccessible } = await asAdmin("page=items");
  await shows("main").toContain("There are no items yet");
  await isAccessible("items-empty");
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };

  await keys("Tab", "Tab", "Tab", "Enter");
  await shows("dialog h2").toBe("New item");
  for (const text of ["cap", "Summer cap", "", "1,200"]) await page.keyboard.type(text).then(() => keys("Tab"));
  await page.keyboard.type("2");
  await shows(EFFECT).toBe(
    "This creates “Summer cap” (cap) with 1,200 units. It is on sale at once. Each buyer may take 2 units.",
  );
  await isAccessible("item-create");
  await keys("Enter");
  await shows("h1").toBe("Summer cap");
  expect(await api.item("cap")).toMatchObject({ name: "Summer cap", remaining: 1200, rules: { limitPerBuyer: 2 } });

  await keys("Tab", "Enter");
  await shows("dialog h2").toBe("Restock");
  await keys("Escape");
  await shows(":focus").toBe("Restock");
});

test("creating an item that exists overwrites nothing", async () => {
  const sku = await api.newItem(7);
  const { shows, press, type } = await asAdmin("page=items");
  await press("New item");
  await type("SKU", sku);
  await type("Count", "1.000");
  await press("Create");
  await shows(ERROR).toContain("The count must be a whole number");
  await type("Count", "99");
  await press("Create");
  await shows(ERROR).toContain(`There is already an item “${sku}”`);
  expect((await api.item(sku)).remaining).toBe(7);
});

test("150 items: any can be found, and each page and search survives a reload and Back", async () => {
  await times(150, (n) =>
    api.set(`tee-${String(n).padStart(3, "0")}`, { remaining: n, name: `Band shirt, design ${n}` }),
  );
  const { page, shows, follow, type, press, isAccessible } = await asAdmin("page=items&search=TEE-");
  const first = "tbody tr:first-child small";
  await shows(first).toBe("tee-000");
  await shows("tbody tr:nth-child(-n+2) .badge").toBe("Sold out|Open");
  await isAccessible("items");
  await follow("Next");
  await shows(first).toBe("tee-050");
  await shows(":focus").toBe("Catalogue");
  await follow("Next");
  await page.reload();
  await shows(first).toBe("tee-100");
  await follow("Previous");
  await shows(first).toBe("tee-050");

  await type("Name or SKU", "design 149");
  await press("Search");
  await follow("Band shirt, design 149");
  await shows("h1").toBe("Band shirt, design 149");
  await page.goBack();
  await shows("tbody small").toBe("tee-149");
  await page.goBack();
  await shows(first).toBe("tee-050");
  expect(await page.getByLabel("Name or SKU").inputValue()).toBe("TEE-");

  const [file] = await Promise.all([page.waitForEvent("download"), press("Export")]);
  expect(readFileSync(await file.path(), "utf8")).toContain('tee-149,"Band shirt, design 149",149');
});

test("a restock says what it will do, and happens once after a double click, or a lost answer and a reload", async () => {
  const sku = await api.newItem(10);
  const { page, shows, press, type } = await openItem(sku);
  const fillIn = async () => {
    await press("Restock");
    await type("Quantity", "5");
    await shows(EFFECT).toBe(`This adds 5 units to “${sku}”.`);
  };

  await fillIn();
  await page.locator("dialog [type=submit]").evaluate((button) => [button.click(), button.click()]);
  await shows(".notice").toContain(`Added 5 units to “${sku}”`);
  expect((await api.item(sku)).remaining).toBe(15);

  await loseOneAnswer(page, "**/restock");
  await fillIn();
  await press("Change the stock");
  await shows(ERROR).toContain("may or may not have happened");
  await page.reload();
  await fillIn();
  await press("Change the stock");
  await shows(".notice").toContain("That made 20 in stock");
  expect((await api.item(sku)).remaining).toBe(20);
});

test("if the stock has changed since the form was opened, setting a count says so and overwrites nothing", async () => {
  const sku = await api.newItem(10);
  const { page, shows, press, type } = await openItem(sku);
  await press("Set count");
  await type("Count", "50");
  await api.post("/holds", { sku, quantity: 4 });
  await shows(".tiles > :nth-child(2) strong").toBe("6");
  await press("Set the count");
  await shows(ERROR).toContain("has changed since you opened this form: it is now 6");
  expect((await api.item(sku)).remaining).toBe(6);

  await page.getByLabel("Units on the shelf").check();
  await shows(EFFECT).toContain("from 6 to 50 less the 4 held");
  await press("Set the count");
  await shows(".tiles strong").toBe("46|46|4|0");
});

test("an edit neither undoes a colleague's archiving, nor overwrites their change of what an item uses", async () => {
  const [sku, part] = [await api.newItem(10), await api.newItem(10)];
  // A hidden page does not read the item again by itself.
  const prepare = (page) => page.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  const { shows, press, type } = await openItem(sku, { prepare });
  await press("Rename");
  await type("Name", "Too late");
  await api.call("DELETE", `/items/${sku}`);
  await press("Save");
  await shows(ERROR).toContain("Someone has just archived");
  expect(await api.item(sku)).toMatchObject({ archived: true, name: null });
  await press("Close");

  await press("Edit uses");
  await api.set(sku, { uses: [{ sku: part, quantity: 2 }] });
  await press("Save");
  await shows(ERROR).toContain(`each unit now also takes 2 of “${part}”`);
  expect((await api.item(sku)).uses).toHaveLength(1);
  await press("Save");
  await shows(".notice").toContain("is saved");
  expect((await api.item(sku)).uses).toEqual([]);
});

test("rules are typed and shown in the browser's zone; a sale is closed now, archived and brought back", async () => {
  const sku = await api.newItem(3);
  const { shows, press, type, card, isAccessible } = await openItem(sku, { colorScheme: "dark" });
  await shows(STATE).toBe("Open");
  await press("Edit rules");
  await type("Opens", "2099-03-29T02:30");
  await press("Save");
  await shows(ERROR).toBe("The opening time does not exist in the zone Europe/Berlin.");
  await isAccessible("item-rules");
  await type("Opens", "2099-07-01T10:00");
  await api.call("PATCH", `/items/${sku}/rules`, { limitPerBuyer: 1 });
  await press("Save");
  await shows(STATE).toBe("Not yet open");
  await shows(card("Rules")).toMatch(/1 unit\s+Opens\s+1 Jul 2099, 10:00:00.*Europe\/Berlin/s);
  expect((await api.item(sku)).rules.opensAt).toBe("2099-07-01T08:00:00.000Z");

  await press("Close sale now");
  await press("Close the sale");
  await shows(STATE).toBe("Closed");
  await shows(".tiles").toContain("cannot be bought now");
  expect((await api.buy({ sku, buyer: "late" })).body.code).toBe("closed");

  await press("Rename");
  await type("Name", "Last year's");
  await press("Save");
  await shows("h1").toBe("Last year's");
  for (const [action, state] of [
    ["Archive", "Archived"],
    ["Bring back", "Closed"],
  ]) {
    await press(action);
    await shows(EFFECT).toContain(`“Last year's” (${sku})`);
    await press(action);
    await shows(STATE).toBe(state);
    await shows(":focus").toBe("Last year's");
  }
  expect((await api.item(sku)).remaining).toBe(3);
});

test("an item's page shows what it uses and what uses it, its sales, its live holds and its ledger", async () => {
  await api.set("seats", { remaining: 300, name: "Seats in the hall" });
  await api.set("family", { unlimited: true, name: "Family ticket" });
  const { page, shows, press, type, follow, card, isAccessible } = await openItem("family");
  const pick = async (text) => {
    await press("Edit uses");
    await type("Add an item", text);
    await shows("[role=option]").toMatch(new RegExp(`^[^|]*${text}[^|]*$`));
    await page.keyboard.press("Enter");
  };
  await pick("hall");
  await type("Units of seats", "4");
  await shows(EFFECT).toContain("each unit of “Family ticket” (family) also takes 4 of “seats”");
  await isAccessible("item-uses");
  await press("Save");
  await shows(".tiles strong").toBe("75|Unlimited|0|0");

  await times(20, (n) => api.buy({ sku: "family", buyer: `parent-${n}` }));
  await api.post("/holds", { sku: "seats", quantity: 2, buyer: "slow-payer" });
  await follow("Seats in the hall");
  await shows(card("Other items")).toMatch(/It is used by.*Family ticket/s);
  await shows(card("Sales over time")).toContain("80 units sold (80 through other items), 0 refunded");
  await shows(card("Live holds")).toMatch(/2 × seats\s+Held\s+slow-payer/);
  await shows(card("Ledger").locator("tbody tr:first-child")).toMatch(/^Held 2\s+slow-payer\s+−2\s+218/);
  await isAccessible("item");
  await follow("Next");
  await shows(card("Ledger").locator("tbody tr:last-child")).toContain("Count or details set");

  await pick("Family");
  await press("Save");
  await shows(ERROR).toBe("The list of used items would make a cycle: “seats” would use itself.");
  await press("Close");
  await press("Close sale now");
  await press("Close the sale");
  await shows(STATE).toBe("Closed");
  await follow("Family ticket");
  await shows("h1").toBe("Family ticket");
  await shows(card("Rules")).toContain("It is closed, because an item that it uses is.");
  await shows(STATE).toBe("Closed");
});

test("on a phone, in the dark and on a slow network: text stays text, and a failed load can be repeated", async () => {
  const [sku, name] = ['<img src=x onerror="throw 1">/?#&', `<b>${"Waterproof".repeat(12)}</b> size 43`];
  await api.set(sku, { remaining: 5, name });
  await api.buy({ sku, buyer: "<script>throw 2</script>" });
  const { page, shows, press, follow, isAccessible } = await asAdmin("page=items&search=%3Cimg", {
    ...PHONE,
    colorScheme: "dark",
  });
  await shows("tbody a").toBe(name);
  await isAccessible("items-phone");

  const devTools = await page.context().newCDPSession(page);
  const slow = { offline: false, latency: 1300, downloadThroughput: -1, uploadThroughput: -1 };
  await devTools.send("Network.enable");
  await devTools.send("Network.emulateNetworkConditions", slow);
  const down = (route) => route.fulfill({ status: 503, headers: { "retry-after": "600" } });
  await page.route("**/ledger?*", down, { times: 1 });
  await follow(name);
  await shows("main").toContain("Loading");
  await shows("main [role=alert]").toContain("The shop is not answering");
  await press("Try again");
  await shows("main").toContain("<script>throw 2</script>");
  await isAccessible("item-phone");
  expect(await page.locator("main :is(img, b, script)").count()).toBe(0);
  expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe("rgb(14, 18, 24)");
});
