// Builds dist/. With --check it only checks the types.
import { execSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";

// The lock and the client are compiled a second time, for loaders that cannot require an ES module, such as Jest.
// The client then has only a browser's types, so it cannot come to need Node.
const PROJECTS = ["tsconfig.json", "tsconfig.cjs.json", "src/client/tsconfig.cjs.json", "src/console/page"];

function compile(projects, flags) {
  try {
    for (const project of projects) execSync(`tsc --project ${project} ${flags}`, { stdio: "inherit" });
  } catch {
    process.exit(1); // tsc has said why.
  }
}

if (process.argv.includes("--check")) {
  compile([...PROJECTS, "test/types"], "--noEmit");
} else {
  rmSync("dist", { recursive: true, force: true });
  compile(PROJECTS, "");
  for (const name of ["lock", "client"]) writeFileSync(`dist/${name}-cjs/package.json`, '{ "type": "commonjs" }\n');
  for (const file of ["index.html", "style.css"]) cpSync(`src/console/page/${file}`, `dist/console/page/${file}`);
}
