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

const NUMERIC_OPTIONS =
  /^(connectTimeout|connectionLimit|idleTimeout|keepAliveInitialDelay|maxIdle|maxAllowedPacket|maxPreparedStatements|queueLimit)$/;
const OTHER_OPTIONS =
  /^(ssl|serverPublicKey|allowPublicKeyRetrieval|enableCleartextPlugin|insecureAuth|socketPath|localAddress|user|password[123]?|compress|connectAttributes|enableKeepAlive|gracefulEnd|waitForConnections|charset|timezone|flags|dateStrings|decimalNumbers|supportBigNumbers|bigNumberStrings|multipleStatements|disableEval|trace)$/;

/** mysql2 only warns of an option that it does not know, so `useSSL=true` would connect without TLS. */
export function badOption(url: URL): string | undefined {
  const isGood = ([name, value]: [string, string]) =>
    NUMERIC_OPTIONS.test(name) ? /^\d+$/.test(value) : OTHER_OPTIONS.test(name);
  return [...url.searchParams].find((option) => !isGood(option))?.[0];
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[?::1\]?)$/.test(host);
}

export function errorCode(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}
