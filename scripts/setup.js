// Installs the dependencies and builds, each only if it is out of date. It needs nothing but Node and npm.
// With --no-install, as npm's `prepare` step, it only builds.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD_STAMP = "node_modules/.stocklock-build";

/** @type {() => { engines: { node: string } }} */
const readManifest = () => JSON.parse(readFileSync("package.json", "utf8"));

/** @type {(lockFile: string) => Record<string, { version?: string, optional?: boolean }>} */
const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, "utf8")).packages;

/** @param {string} message */
function fail(message) {
  console.error(`stocklock: ${message}`);
  process.exit(1);
}

function checkNodeVersion() {
  const oldest = readManifest().engines.node.replace(">=", "");
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
    fail(`Node ${oldest} or later is needed. This is ${process.versions.node}.`);
  }
}

/** npm lists what it has installed in node_modules/.package-lock.json, once it has finished. */
function isInstalled() {
  if (!existsSync("node_modules/.package-lock.json")) return false;
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) =>
      path === "" || optional || (installed[path]?.version === version && existsSync(path)),
  );
}

/** @param {string} folder */
function filesIn(folder) {
  if (!existsSync(folder)) return [];
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile()).sort();
}

/** Covers the output too, so a deleted or edited dist/ is rebuilt. */
function fingerprint() {
  const hash = createHash("sha256");
  for (const file of ["package.json", "tsconfig.json", "tsconfig.cjs.json", ...filesIn("src"), ...filesIn("dist")]) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest("hex");
}

/** @param {string[]} args */
async function npm(...args) {
  // Progress goes to standard error: `npm pack --json` owns standard output.
  const child = spawn("npm", args, { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => child.kill(signal);
  process.on("SIGTERM", forward);
  const [code] = await once(child, "exit");
  process.off("SIGTERM", forward);
  if (code !== 0) fail(`"npm ${args.join(" ")}" failed.`);
}

async function install() {
  if (isInstalled()) return;
  console.error("Installing the dependencies");
  await npm("ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
}

async function build() {
  if (existsSync(BUILD_STAMP) && readFileSync(BUILD_STAMP, "utf8") === fingerprint()) return;
  console.error("Building");
  await npm("run", "--silent", "build");
  writeFileSync(BUILD_STAMP, fingerprint());
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
checkNodeVersion();
if (!process.argv.includes("--no-install")) await install();
// After `npm ci --omit=dev` there is no compiler, and `npm start` will fetch it.
if (existsSync("node_modules/typescript")) await build();
