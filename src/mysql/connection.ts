import type { ConnectionOptions } from "mysql2/promise";

/** Whatever the server's defaults, statements here mean the same. */
export const SESSION_SETUP =
  "SET SESSION time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1";

export function connectionOptions(url: string): ConnectionOptions {
  return {
    uri: url,
    charset: "utf8mb4",
    jsonStrings: true,
    trace: false,
    flags: ["-LOCAL_FILES"],
    // MySQL 8.4's password login needs TLS or the server's key. On loopback nobody can swap that key on its way.
    ...(isLoopback(new URL(url).hostname) && { allowPublicKeyRetrieval: true }),
  };
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(host);
}

export function errorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
