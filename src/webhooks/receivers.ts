import { urlToHttpOptions } from "node:url";
import { z } from "zod";
import type { EventType } from "../stock/feed/events.js";
import { wholeNumber } from "../stock/fields.js";
import { eventTypes } from "../stock/inputs.js";

/** Each one reads the feed for itself. */
const MAX_RECEIVERS = 10;

const SECRET_PREFIX = "whsec_";
const MIN_KEY_BYTES = 16;
const VARIABLE = /^(WEBHOOK_(?:.+_)?)(?:URL|SECRET|TYPES|TIMEOUT_MS)$/;
const DEFAULT_PREFIX = "WEBHOOK_";

export interface Receiver {
  name: string;
  /** It may hold a secret too. */
  url: string;
  /** What deliveries are signed with. */
  key: Buffer;
  /** Undefined for all. */
  types: EventType[] | undefined;
  timeoutMs: number;
}

const SECRET_RULE = `must be ${SECRET_PREFIX} and then at least ${MIN_KEY_BYTES} random bytes in base64`;

// A message never repeats a value.
const variables = z.object({
  URL: z.string("is required for this receiver").refine(isHttpUrl, "must be an http:// or https:// URL"),
  SECRET: z
    .string("is required for this receiver")
    .regex(/^whsec_[A-Za-z0-9+/]+={0,2}$/, SECRET_RULE)
    .transform((secret) => Buffer.from(secret.slice(SECRET_PREFIX.length), "base64"))
    .refine((key) => key.length >= MIN_KEY_BYTES, SECRET_RULE),
  TYPES: eventTypes.optional(),
  TIMEOUT_MS: wholeNumber(50, 600_000).default(15_000),
});

/** The receivers that the WEBHOOK_ variables define, and a line for each thing that is wrong with them. */
export function readReceivers(environment: Record<string, string | undefined>): {
  receivers: Receiver[];
  problems: string[];
} {
  const valueAt = (variable: string): string | undefined => environment[variable]?.trim() || undefined;
  const given = Object.keys(environment).filter(valueAt);
  const prefixes = new Set(given.flatMap((variable) => VARIABLE.exec(variable)?.[1] ?? []).sort());
  const receivers: Receiver[] = [];
  const problems: string[] = [];

  for (const prefix of prefixes) {
    const name = prefix === DEFAULT_PREFIX ? "DEFAULT" : prefix.slice(DEFAULT_PREFIX.length, -1);
    if (prefix === "WEBHOOK_DEFAULT_") problems.push(`${prefix}*: set the receiver "default" with WEBHOOK_URL`);
    if (!/^[A-Z0-9_]{1,32}$/.test(name)) problems.push(`${prefix}*: a name has 1 to 32 of A-Z, 0-9 and _`);
    const values = Object.keys(variables.shape).map((suffix) => [suffix, valueAt(prefix + suffix)]);
    const { data, error } = variables.safeParse(Object.fromEntries(values));
    if (error) problems.push(...error.issues.map(({ path, message }) => `${prefix}${path.join()} ${message}`));
    else {
      const { URL: url, SECRET: key, TYPES: types, TIMEOUT_MS: timeoutMs } = data;
      receivers.push({ name: name.toLowerCase(), url, key, types, timeoutMs });
    }
  }
  if (prefixes.size > MAX_RECEIVERS) {
    problems.push(`WEBHOOK_* define ${prefixes.size} receivers, and the limit is ${MAX_RECEIVERS}`);
  }
  return { receivers, problems };
}

function isHttpUrl(text: string): boolean {
  try {
    // This also decodes the user and the password, as a request will.
    return /^https?:$/.test(urlToHttpOptions(new URL(text)).protocol ?? "");
  } catch {
    return false;
  }
}
