import { packageFile } from "../stack/files.js";
import type { StackOptions } from "../stack/stack.js";
import { RIVALS, type RivalName } from "./rivals/index.js";

export type Strategy = RivalName | "stocklock";

export const STRATEGIES = [...Object.keys(RIVALS), "stocklock"] as Strategy[];

export function strategyNamed(name: string): Strategy {
  const strategy = STRATEGIES.find((candidate) => candidate === name.trim().toLowerCase());
  if (!strategy) throw new Error(`There is no strategy ${JSON.stringify(name)}. Choose from ${STRATEGIES.join(", ")}.`);
  return strategy;
}

/** What a stack's nodes run. */
export function programOf(strategy: Strategy): Pick<StackOptions, "script" | "args"> {
  return strategy === "stocklock" ? {} : { script: packageFile("dist/lab/rivals/main.js"), args: [strategy] };
}
