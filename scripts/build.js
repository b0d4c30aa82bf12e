// Builds dist/. With --check it only checks the types.
import { execSync } from "node:child_process";
import { cpSync, rmSync, writeFileSync } from "node:fs";

// The lock is compiled a second time, for loaders that cannot require an ES module, such as Jest.
const PROJECTS = ["tsconfig.json", "tsconfig.cjs.json", "src/dashboard/page"];

function compile(flags) {
  try {
    for (const project of PROJECTS) execSync(`tsc --project ${project} ${flags}`, { stdio: "inherit" });
  } catch {
    process.exit(1); // tsc has said why.
  }
}

if (process.argv.includes("--check")) {
  compile("--noEmit");
} else {
  rmSync("dist", { recursive: true, force: true });
  compile("");
  writeFileSync("dist/lock-cjs/package.json", '{ "type": "commonjs" }\n');
  for (const file of ["index.html", "style.css"]) cpSync(`src/dashboard/page/${file}`, `dist/dashboard/page/${file}`);
}
