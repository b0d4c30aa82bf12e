// Packs the built lock as the package stocklock-lock, and leaves the tarball in the project's root.
import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE = "packages/stocklock-lock";

/** @type {(file: string) => Record<string, unknown>} */
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** The code is stocklock's, so the version and the oldest Node are too. */
function manifest() {
  const { version, engines } = readJson("package.json");
  const { name, ...rest } = readJson(`${SOURCE}/package.json`);
  return { name, version, ...rest, engines };
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const folder = mkdtempSync(join(tmpdir(), "stocklock-lock-"));
try {
  for (const build of ["dist/lock", "dist/lock-cjs"]) cpSync(build, join(folder, build), { recursive: true });
  cpSync(`${SOURCE}/README.md`, join(folder, "README.md"));
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest(), null, 2)}\n`);
  execSync(`npm pack --loglevel warn "${folder}"`, { stdio: "inherit" });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
