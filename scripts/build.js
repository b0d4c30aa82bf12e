// Builds dist/. With --check it only checks the types.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, rmSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

// The lock and the client are compiled a second time, for loaders that cannot require an ES module, such as Jest.
// The client then has only a browser's types, so it cannot come to need Node.
const PROJECTS = ["tsconfig.json", "tsconfig.cjs.json", "src/client/tsconfig.cjs.json"];
const PAGE = "src/console/page";

/**
 * @param {string[]} projects
 * @param {string} flags
 */
function compile(projects, flags) {
  try {
    for (const project of projects) execSync(`tsc --project ${project} ${flags}`, { stdio: "inherit" });
  } catch {
    process.exit(1); // tsc has said why.
  }
}

/** One script and one style sheet, so the page loads nothing from the network. */
function bundlePage() {
  const entryPoints = { main: `${PAGE}/main.tsx`, style: `${PAGE}/styles/index.css` };
  /** @type {import("esbuild").BuildOptions} */
  const options = { bundle: true, minify: true, format: "esm", target: "es2022", logLevel: "warning" };
  buildSync({ ...options, entryPoints, outdir: "dist/console/page" });
  cpSync(`${PAGE}/index.html`, "dist/console/page/index.html");
}

if (process.argv.includes("--check")) {
  compile([...PROJECTS, PAGE, "test/types", "bench", "scripts"], "--noEmit");
} else {
  rmSync("dist", { recursive: true, force: true });
  compile(PROJECTS, "");
  // npx makes this file executable only at its first use, and not after a new build.
  chmodSync("dist/cli/main.js", 0o755);
  for (const name of ["lock", "client"]) writeFileSync(`dist/${name}-cjs/package.json`, '{ "type": "commonjs" }\n');
  bundlePage();
}
