import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { problem } from "./problems.js";

/**
 * `api` is open until API_TOKEN is set, and `token` is the same but never open.
 * Whatever the access, READ_TOKEN may read, and may not write.
 */
export type Access = "open" | "api" | "token" | "admin";

export interface Tokens {
  adminToken?: string;
  apiToken?: string;
  readToken?: string;
}

/** If READ_TOKEN equalled another token, readers could write, or the shop could not. */
export function refuseSharedToken({ adminToken, apiToken, readToken }: Tokens): void {
  if (!readToken || (readToken !== adminToken && readToken !== apiToken)) return;
  const other = readToken === adminToken ? "ADMIN_TOKEN" : "API_TOKEN";
  throw new Error(`READ_TOKEN must differ from ${other}, because it may only read`);
}

/** Throws the problem that keeps this request from a route, if there is one. */
export function checkAccess(req: IncomingMessage, access: Access, { adminToken, apiToken, readToken }: Tokens): void {
  if (access === "open") return;
  const given = bearerOf(req);
  const isRead = req.method === "GET" || req.method === "HEAD";
  if (matches(given, readToken)) {
    if (isRead) return;
    throw problem("forbidden", "READ_TOKEN may only read. Send a token that may make this change.");
  }
  if (access === "api" && !apiToken) return;
  if ((access !== "admin" && matches(given, apiToken)) || matches(given, adminToken)) return;

  const [wanted] = [
    access !== "admin" && apiToken && "API_TOKEN",
    isRead && readToken && "READ_TOKEN",
    adminToken && "ADMIN_TOKEN",
  ].filter(Boolean);
  const cause = given === "" ? "The request has no bearer token." : "This token is wrong, or may not use this route.";
  if (wanted) throw problem("unauthorized", `${cause} Send "Authorization: Bearer <${wanted}>".`);
  throw problem("admin_disabled", "The admin routes are off. Start the nodes with ADMIN_TOKEN to turn them on.");
}

/** Which of the three tokens a request carries. */
export function roleOf(req: IncomingMessage, tokens: Tokens): "admin" | "api" | "read" | null {
  const given = bearerOf(req);
  if (matches(given, tokens.adminToken)) return "admin";
  if (matches(given, tokens.apiToken)) return "api";
  return matches(given, tokens.readToken) ? "read" : null;
}

function bearerOf(req: IncomingMessage): string {
  return /^Bearer\s+(.+)$/i.exec(req.headers.authorization ?? "")?.[1] ?? "";
}

/** Compares digests, so that the time taken tells nothing about the token. */
function matches(given: string, token: string | undefined): boolean {
  return !!token && given !== "" && timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", token, "buffer"));
}
