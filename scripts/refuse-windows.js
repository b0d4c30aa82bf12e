// Runs first in the npm scripts that use `exec`, which cmd.exe does not have.
if (process.platform === "win32") {
  console.error("stocklock: On Windows, use docker compose up, or run this in WSL.");
  process.exit(1);
}
