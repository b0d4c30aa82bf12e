export * from "./lock/index.js";
export { runNode } from "./node/node.js";
export { readSettings, type Settings } from "./settings/settings.js";
