import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { clientsOf, sql } from "../support/client.js";
import { composeConfig } from "../support/compose.js";
import { startTestStack } from "../support/stack.js";
import { open } from "./browser.js";

const buttonsOf = (page) => page.locator("main button:visible, main a.button:visible");

describe("with all three tokens", () => {
  let stack, order;
  beforeAll(async () => {
    stack = await startTestStack({ nodeCount: 1, env: { API_TOKEN: "shop+1", READ_TOKEN: "reader" } });
    const { api } = clientsOf(stack);
    await api.set("default", { remaining: 5 });
    order = (await api.buy({ buyer: "private-person" })).body;
  });
  afterAll(() => stack?.stop());

  test("a wrong token is named as wrong, the right one is accepted despite an earlier 401, and one can sign out", async () => {
    const { page, shows, type, press, isAccessible } = await open(`${stack.url}/?page=orders&for=private-person`);
    await shows("main").toContain("needs one of the shop's tokens");
    for (const wrong of ["guess", "пароль"]) {
      await type("Token", wrong);
      await press("Use this token");
      await shows("[role=alert]").toContain("That token is wrong");
    }
    await isAccessible("sign-in");

    const refusal = { status: 401, json: { code: "unauthorized", detail: "Send a token." } };
    await page.route("**/orders?*", (route) => route.fulfill(refusal), { times: 1 });
    await type("Token", ` ${stack.adminToken} `);
    await press("Use this token");
    await shows("main [role=alert]").toContain("does not accept your token");
    await page.reload();
    await shows("tbody").toContain("private-person");

    await press("Sign out");
    await shows("main").toContain("Sign in to see this");
    await page.reload();
    await shows("main").toContain("Sign in to see this");
  });

  test("the page offers what each token may do", async () => {
    const offers = async (token, query) => {
      const { page, shows } = await open(`${stack.url}/?${query}`, { token });
      await shows("main h2").not.toBe("");
      return [await buttonsOf(page).allInnerTexts(), await page.locator("main h2").allInnerTexts()].flat();
    };
    const [item, itsOrder] = ["page=item&sku=default", `page=order&id=${order.orderId}`];

    expect(await offers("reader", item)).toEqual(["Rules", "Other items", "Sales over time", "Live holds", "Ledger"]);
    expect(await offers("reader", itsOrder)).not.toContain("Refund");
    expect(await offers("shop+1", item)).toEqual(["Rules", "Other items", "Live holds"]);
    expect(await offers("shop+1", itsOrder)).toContain("Refund");
    expect(await offers("shop+1", "page=sales")).toContain("Sign in to see this");
    expect(await offers(stack.adminToken, item)).toEqual(expect.arrayContaining(["Restock", "Archive", "Ledger"]));
  });

  test("/#top, /#token=%E0 and addresses that make no sense are harmless", async () => {
    const { page, shows } = await open(`${stack.url}/?page=items`, { token: stack.adminToken });
    await shows(".account span").toBe("Admin");
    expect(page.url()).toBe(`${stack.url}/?page=items`);

    await page.goto(`${stack.url}/?page=items#top`);
    await page.goto(`${stack.url}/?page=items#token=%E0`);
    await shows(".notice").toContain("That token is wrong");
    for (const [query, words] of [
      ["page=constructor", "no such screen"],
      ["page=item&sku=", "There is no item"],
      ["page=order&id=nonsense", "no order with this id"],
      ["page=orders&by=toString&for=nobody", "no orders for the buyer “nobody”"],
      ["page=sales&from=yesterday&period=%E0&after=-5", "Best sellers"],
    ]) {
      await page.goto(`${stack.url}/?${query}#top`);
      await shows("main").toContain(words);
      await shows(".account span").toBe("Admin");
    }
  });

  test("the page comes with a Content-Security-Policy, and says so when no node answers", async () => {
    const policy = (await fetch(stack.url)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'/);

    const down = (route) => route.fulfill({ status: 503, headers: { "retry-after": "600" } });
    const prepare = (page) => page.route("**/dashboard/session", down, { times: 1 });
    const { shows, press, isAccessible } = await open(`${stack.url}/?page=items`, { prepare, token: "reader" });
    await shows("[role=alert]").toContain("The shop is not answering");
    await isAccessible("no-node");
    await press("Try again");
    await shows("tbody").toContain("default");
  });
});

test("with the compose file's environment and no token, one can watch, buy, find that order and refund it", async () => {
  const { environment } = (await composeConfig()).node1;
  // The stack would make an admin token, but compose has none.
  const stack = await startTestStack({ nodeCount: 1, env: environment, firstNodeEnv: () => ({ ADMIN_TOKEN: "" }) });
  try {
    await sql(stack.mysqlUrl, "INSERT INTO lock_test (sku, num) VALUES ('default', 1000)");
    const { page, shows, press, follow, type } = await open(stack.url);
    await press("Buy one");
    await page.locator("dialog [type=submit]").click();
    await shows(".tiles").toContain("999");

    await follow("Orders");
    await type("Search for", "dashboard");
    await press("Search");
    await follow("1 × default");
    await press("Refund");
    await press("Refund");
    await shows(".titles .badge").toBe("Refunded");

    await follow("Items");
    await shows("tbody").toContain("1,000");
    expect(await buttonsOf(page).allInnerTexts()).toEqual(["Search"]);
  } finally {
    await stack.stop();
  }
});
