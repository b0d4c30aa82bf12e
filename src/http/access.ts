import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { problem } from "./problems.js";

export type Access = "open" | "api" | "admin";

export interface Tokens {
  adminToken?: string;
  apiToken?: string;
}

/** Throws the problem that keeps this request from a route, if there is one. */
export function checkAccess(req: IncomingMessage, access: Access, { adminToken, apiToken }: Tokens): void {
  if (access === "open" || (access === "api" && !apiToken)) return;
  if (access === "admin" && !adminToken) {
    throw problem("admin_disabled", "The admin routes are off. Start the nodes with ADMIN_TOKEN to turn them on.");
  }
  const given = /^Bearer\s+(.+)$/i.exec(req.headers.authorization ?? "")?.[1] ?? "";
  if ((access === "api" && matches(given, apiToken)) || matches(given, adminToken)) return;
  throw problem("unauthorized", `Send "Authorization: Bearer <${access.toUpperCase()}_TOKEN>".`);
}

/** Compares digests, so that the time taken tells nothing about the token. */
function matches(given: string, token: string | undefined): boolean {
  return !!token && timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
}
