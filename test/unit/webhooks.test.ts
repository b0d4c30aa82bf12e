import { expect, onTestFinished, test } from "vitest";
import { readSettings } from "../../src/settings/settings.js";
import { backOffMs } from "../../src/webhooks/back-off.js";
import { messageOf } from "../../src/webhooks/message.js";
import { Sender } from "../../src/webhooks/sender.js";
import { startReceiver } from "../support/receiver.js";

const URL = "https://127.0.0.1/hidden";
const SECRET = `whsec_${"hidden00".repeat(4)}`;
const read = (variables) => readSettings({}, { MYSQL_URL: "mysql://a@b/c", ...variables }).webhooks;
const named = (name) => ({ [`WEBHOOK_${name}_URL`]: URL, [`WEBHOOK_${name}_SECRET`]: SECRET });

test("settings define receivers by name; empty and foreign variables define none", () => {
  const variables = { WEBHOOK_URL: URL, WEBHOOK_SECRET: SECRET, ...named("MY_ERP"), WEBHOOK_MY_ERP_TIMEOUT_MS: "900" };
  expect(read({ ...variables, WEBHOOK_TYPES: "hold.expired, order.created" })).toMatchObject([
    { name: "default", types: ["order.created", "hold.expired"], timeoutMs: 15_000 },
    { name: "my_erp", types: undefined, timeoutMs: 900 },
  ]);
  expect(read({ WEBHOOK_URL: "", WEBHOOK_SECRET: " ", WEBHOOK_SERVICE_PORT: "80" })).toEqual([]);
});

test.each([
  [{ WEBHOOK_URL: URL }, /^WEBHOOK_SECRET is required/],
  [{ WEBHOOK_ERP_SECRET: SECRET }, /^WEBHOOK_ERP_URL is required/],
  [{ WEBHOOK_ERP_TYPES: "order.created" }, /^WEBHOOK_ERP_URL is required.*\nWEBHOOK_ERP_SECRET is required/],
  [{ ...named("A"), WEBHOOK_A_URL: "ftp://hidden" }, /^WEBHOOK_A_URL must be/],
  [{ ...named("A"), WEBHOOK_A_URL: "http://a:hidden%@127.0.0.1" }, /^WEBHOOK_A_URL must be/],
  [{ ...named("A"), WEBHOOK_A_SECRET: "hidden" }, /^WEBHOOK_A_SECRET must be[^\n]*$/],
  [{ ...named("A"), WEBHOOK_A_SECRET: "whsec_hidden" }, /^WEBHOOK_A_SECRET must be/],
  [{ ...named("A"), WEBHOOK_A_TYPES: "hidden" }, /^WEBHOOK_A_TYPES must be/],
  [{ ...named("A"), WEBHOOK_A_TIMEOUT_MS: "hidden", PORT: "0" }, /^PORT.*\nWEBHOOK_A_TIMEOUT_MS must be/],
  [named("DEFAULT"), /^WEBHOOK_DEFAULT_\*/],
  [named("erp"), /^WEBHOOK_erp_\*/],
  [Object.assign({}, ...[..."ABCDEFGHIJK"].map(named)), /11 receivers, and the limit is 10/],
])("a bad receiver is refused by name, and no value is repeated: %#", (variables, message) => {
  expect(() => read(variables)).toThrow(message);
  expect(() => read(variables)).not.toThrow(/hidden/);
});

test("a message's id changes with its events, its receiver and a replay, and with nothing else", () => {
  const idOf = (ids, receiver = "a", replays = 0) => {
    const events = [...ids].map((id) => ({ id }));
    return messageOf(events, receiver, replays).id;
  };
  const ids = [idOf("123"), idOf("123"), idOf("12"), idOf("13"), idOf("123", "b"), idOf("123", "a", 1)];
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3, 4, 5]);
});

test("the back-off doubles up to 30 s, with jitter", () => {
  for (const [failures, most] of Object.entries({ 1: 250, 3: 1000, 8: 30_000, 5000: 30_000 })) {
    const pauses = Array.from({ length: 20 }, () => backOffMs(Number(failures)));
    expect(pauses.filter((ms) => !(ms >= most / 2 && ms <= most))).toEqual([]);
    expect(new Set(pauses).size).toBeGreaterThan(1);
  }
});

test.each([
  ["stops in mid-answer", (res) => res.write("a"), "No complete answer within 500 ms"],
  ["hangs up", (res) => res.destroy(), "The connection failed (ECONNRESET)"],
  ["hangs up in mid-answer", (res) => res.write("a", () => res.destroy()), "The connection failed (ECONNRESET)"],
])("a receiver that %s has not accepted the delivery", async (_, answer, error) => {
  const receiver = Object.assign(await startReceiver(), { answer });
  onTestFinished(receiver.close);
  const [settings] = read({ WEBHOOK_URL: receiver.url, WEBHOOK_SECRET: receiver.secret, WEBHOOK_TIMEOUT_MS: "500" });
  const sending = new Sender(settings).send(messageOf([], "a", 0), new AbortController().signal);
  await expect(sending).rejects.toThrow(error);
});
