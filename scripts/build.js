// Compiles src/ to dist/. The lock is compiled a second time, for loaders that cannot require an ES module, such as Jest.
import { execSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
try {
  for (const config of ["tsconfig.json", "tsconfig.cjs.json"])
    execSync(`tsc --project ${config}`, { stdio: "inherit" });
} catch {
  process.exit(1); // tsc has said why.
}
writeFileSync("dist/lock-cjs/package.json", '{ "type": "commonjs" }\n');
